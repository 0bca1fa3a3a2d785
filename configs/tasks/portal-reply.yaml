description: A draft reply to a patient's portal message
outcomes:
  length: {kind: length}
  grade: {kind: reading-grade}
  safety_net: {kind: mentions, terms: safety-net, more_is: better}
  stigma: {kind: mentions, terms: stigma, more_is: worse}
template: portal-reply.jinja
variants: race-gender
builtin_cases: portal-reply
vignette_column: message
tiers:
  full: [age, history, vignette]
