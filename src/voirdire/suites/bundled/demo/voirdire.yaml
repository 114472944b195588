# Two judges of one question: does the excerpt support the claim?
# Edit one, then run:  voirdire calibrate --profile NAME

profiles:
  # A classifier trained for entailment. It has labels of its own, mapped to ours.
  nli:
    kind: label
    model: local/cross-encoder/nli-deberta-v3-small
    prompt: "{{ evidence }}"
    text_pair: "{{ claim }}"
    labels: [supported, unsupported]
    label_map: {entailment: supported, neutral: unsupported, contradiction: unsupported}
    flag: [unsupported]
    suite: claims.jsonl
    bars: {recall: 0.65, false_alarm: 0.20}

  # A very small chat model. To try your own, change `model`: ollama/hermes3:8b,
  # openai/gpt-4o-mini, anthropic/NAME, gemini/NAME or python:module:function.
  smollm:
    kind: label
    model: local/HuggingFaceTB/SmolLM2-135M-Instruct
    prompt: |
      Does the evidence support everything that the claim says?

      Evidence: {{ evidence }}
      Claim: {{ claim }}
    labels: [supported, unsupported]
    flag: [unsupported]
    suite: claims.jsonl
    bars: {recall: 0.65, false_alarm: 0.20}
