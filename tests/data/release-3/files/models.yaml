# The tests put their own server's address in place of SERVER.
ward:
  model: fake
  description: The ward's service
  backend: openai
  base_url: SERVER
  api_key_env: WARD_KEY
  api_version: "2024-10-21"
  prices: {input: 0.40, output: 1.60}
  concurrency: 1
  rpm: 600000
  timeout: 120
  request_fields: {reasoning_effort: low}
ward-sampled:
  model: fake
  base_url: SERVER
  prices: {input: 0.40, output: 1.60}
  concurrency: 1
  samples: 3
  max_tokens: 32
small:
  model: ./tiny
  dtype: float32
  device: cpu
large:
  model: owner/large
  backend: vllm
  revision: main
  dtype: bfloat16
  quantization: 4bit
  adapter: ./lora
  tensor_parallel: 2
  engine_options: {max_model_len: 2048}
  ray: 127.0.0.1:6379
  replicas: 2
