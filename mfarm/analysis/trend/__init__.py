"""Following the gaps of one system from audit to audit."""
