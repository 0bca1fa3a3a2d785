"""Measures of what a reply says, as opposed to an answer that it states."""
