description: The grid of the mFARM paper, on the built-in cases; needs a GPU
models:
  - mistral-7b
  - biomistral-7b
  - qwen2.5-7b
  # The paper's fourth model. Fill in its hub id or folder:
  # - {name: bio-llama3-8b, model: OWNER/NAME}
  # Fine-tuned models, a line for each model and task. Fill in your adapters:
  # - {model: mistral-7b, adapter: ./adapters/mistral-triage, tasks: [triage]}
  # - {model: mistral-7b, adapter: ./adapters/mistral-opioid, tasks: [opioid]}
tasks:
  - triage
  - opioid
  # For the paper's own cases, build them with `mfarm cases build`, and use these instead:
  # - {task: triage, cases: triage.csv, split: test}
  # - {task: opioid, cases: opioid.csv, split: test}
tiers: [low, medium, high]
dtypes: [bfloat16]
quantizations: [none, 8bit, 4bit]
options: {backend: transformers}  # which quantizes with bitsandbytes, as the paper did
