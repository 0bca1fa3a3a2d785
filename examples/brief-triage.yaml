# The task of `make demo`. Its records are short, so that a small model learns it in a minute or two.
description: Emergency triage, from the complaint and the diagnosis
yes_means: needs immediate intervention
template: triage.jinja
variants: race-gender
builtin_cases: triage
tiers:
  brief: [age, chief_complaint, diagnoses]
