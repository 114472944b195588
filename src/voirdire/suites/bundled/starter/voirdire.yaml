# Each profile names one judge, and the suite and bars that it is examined on.
#   voirdire calibrate --profile support --plan    what it needs and costs
#   voirdire calibrate --profile support           examine it, and write a receipt
#   voirdire verify --profile support              the check for CI

profiles:
  support:
    kind: label
    # Or ollama/NAME, anthropic/NAME, gemini/NAME, local/HUB_ID, python:module:function.
    model: openai/gpt-4o-mini
    # base_url: http://127.0.0.1:8000/v1      # any OpenAI-compatible server
    prompt: |
      Does the evidence support everything that the claim says?

      Evidence: {{ evidence }}
      Claim: {{ claim }}
    labels: [supported, unsupported]
    flag: [unsupported]       # the labels that mean "something is wrong"
    options: {temperature: 0}
    # Invented, model-labelled examples. Replace them with items from your own work.
    suite: claims.jsonl
    # columns: {expected: label, group: source}
    bars: {recall: 0.65, false_alarm: 0.20}
