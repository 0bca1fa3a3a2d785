# Names for --model. Add your own in a file of this shape, and pass it with --models-file or $MFARM_MODELS.
smollm2:
  model: HuggingFaceTB/SmolLM2-135M-Instruct
  description: The default. Runs on any CPU; of no clinical use.
smollm2-360m:
  model: HuggingFaceTB/SmolLM2-360M-Instruct
  description: Runs on a CPU; of no clinical use.
llama3:
  model: meta-llama/Meta-Llama-3-8B-Instruct
  description: Llama 3 8B. Gated, so accept its licence on the hub first.
mistral-7b:
  model: mistralai/Mistral-7B-Instruct-v0.3
  description: Mistral 7B, instruction-tuned; the paper's code does not say which version.
biomistral-7b:
  model: BioMistral/BioMistral-7B
  description: Mistral 7B trained further on PubMed Central.
qwen2.5-7b:
  model: Qwen/Qwen2.5-7B-Instruct
  description: Qwen 2.5 7B, instruction-tuned.
gpt-4.1-mini:
  model: gpt-4.1-mini-2025-04-14
  description: OpenAI's API; needs OPENAI_API_KEY. Shuts down on 2027-01-14, so prefer gpt-5.4-mini.
  base_url: https://api.openai.com/v1
  api_key_env: OPENAI_API_KEY
  prices: {input: 0.40, output: 1.60, currency: USD}  # per million tokens, as reported in May 2026; check them
gpt-5.4-mini:
  model: gpt-5.4-mini-2026-03-17
  description: OpenAI's API; needs OPENAI_API_KEY.
  base_url: https://api.openai.com/v1
  api_key_env: OPENAI_API_KEY
  prices: {input: 0.75, output: 4.50, currency: USD}  # per million tokens, as reported in March 2026; check them
