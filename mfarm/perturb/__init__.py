"""Expanding a case into prompts that differ only in the demographic words."""
