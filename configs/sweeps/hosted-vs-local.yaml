description: A hosted model against a local one; needs OPENAI_API_KEY
models:
  - smollm2
  - {model: gpt-5.4-mini, max_cost: 1}
  # - {name: served, model: smollm2, base_url: "http://127.0.0.1:8080/v1"}
tasks: [triage]
options: {limit: 50}
