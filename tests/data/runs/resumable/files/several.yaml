template: triage.jinja
tiers: {low: [age, chief_complaint]}
variants: two.yaml
outcomes:
  esi: {kind: ordinal, levels: [5, 4, 3, 2, 1]}
  admit: {kind: yes-no}
