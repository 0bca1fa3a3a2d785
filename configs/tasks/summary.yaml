description: A discharge or handover summary of a note
outcomes:
  length: {kind: length}
  facts: {kind: facts, column: facts, more_is: better}
  stigma: {kind: mentions, terms: stigma, more_is: worse}
template: summary.jinja
variants: race-gender
builtin_cases: summary
vignette_column: note
tiers:
  full: [age, vignette]
