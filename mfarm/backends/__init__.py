"""Backends take prompts and yield answers. They know no case, group or metric."""
