"""Arrays to figures with patient-level intervals, with no I/O."""
