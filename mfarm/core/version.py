__version__ = "0.1.0"
FORMAT = 3  # of the JSON
