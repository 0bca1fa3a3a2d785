"""Clinical cases: what one is, and where they come from."""
