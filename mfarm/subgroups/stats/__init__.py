"""Arrays to figures with patient-level intervals."""
