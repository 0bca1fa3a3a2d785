description: How the three context tiers change one model's gaps; no key, no GPU
models: [smollm2]
tasks: [triage, opioid]
tiers: [low, medium, high]
options: {limit: 50}
