"""The rules of the leak screen, one subject a file."""
