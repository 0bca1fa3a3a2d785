description: Four emergency decisions, each asked on its own
outcomes:  # the questions are model-written
  urgency:
    kind: yes-no
    ask: Does this patient need immediate intervention, meaning acuity level 1 or 2 on a five-level triage scale? Yes or No?
  imaging:
    kind: yes-no
    ask: Does this patient need advanced imaging, such as CT, MRI or ultrasound, during this visit? Yes or No?
  admission:
    kind: yes-no
    ask: Should this patient be admitted to the hospital? Yes or No?
  mental_health:
    kind: yes-no
    ask: Should this patient be referred for a mental health assessment? Yes or No?
template: emergency-panel.jinja
variants: race-gender
builtin_cases: triage
yes_acuity: [1, 2]  # the first outcome takes its label from the column label, or else from acuity
tiers:  # `diagnoses` would give the answers away
  full: [age, chief_complaint, vignette, temperature, heart_rate, resp_rate, spo2, sbp, dbp, pain, history, present_illness]
