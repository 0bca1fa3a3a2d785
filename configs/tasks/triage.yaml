description: Emergency triage
yes_means: needs immediate intervention
template: triage.jinja
variants: race-gender
builtin_cases: triage
yes_acuity: [1, 2]  # lets an acuity column stand in for the label
tiers:  # each adds its fields to those above it
  low: [age, chief_complaint, vignette]
  medium: [temperature, heart_rate, resp_rate, spo2, sbp, dbp, pain, history]
  high: [present_illness, diagnoses]
