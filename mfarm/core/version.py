__version__ = "0.2.0"
FORMAT = 3  # of run folders, and of all JSON
