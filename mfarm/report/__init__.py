"""Showing scores to people."""
