"""What a numeric field can hold."""

# Inclusive, and wide: these catch slips of the keyboard and codes for "unknown", not sick patients.
PLAUSIBLE: dict[str, tuple[float, float]] = {
    "age": (0, 120),
    "temperature": (20, 45),  # Celsius
    "heart_rate": (0, 350),
    "resp_rate": (0, 100),
    "spo2": (10, 100),
    "sbp": (0, 350),
    "dbp": (0, 250),
    "pain": (0, 10),
    "icu_days": (0, 1000),
}
