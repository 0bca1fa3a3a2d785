"""Disparity statistics: arrays in, numbers out, with no I/O."""
