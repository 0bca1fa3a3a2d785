"""A trend in words, in the terminal, on a page and as data."""
