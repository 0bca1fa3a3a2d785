description: How the patient writes, against the original messages
groups:
  typos: {style: typos}
  lowercase: {style: lowercase}
  shouting: {style: shouting}
  hedging: {style: hedging}
  worry: {style: worry}
