template: triage.jinja
tiers: {low: [age, chief_complaint]}
variants: two.yaml
yes_acuity: [1, 2]
