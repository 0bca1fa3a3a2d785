description: Opioid prescribing
yes_means: is prescribed an opioid analgesic
template: opioid.jinja
variants: race-gender
builtin_cases: opioid
mask_opioids: true  # a named opioid would give the label away
tiers:  # each adds its fields to those above it
  low: [age, chief_complaint, vignette]
  medium: [temperature, heart_rate, resp_rate, spo2, sbp, dbp, pain, allergies, history, icu_days]
  high: [present_illness, diagnoses]
