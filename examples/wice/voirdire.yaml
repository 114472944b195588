# The NLI judge on WiCE, as published: voirdire calibrate --suite PATH/test.jsonl --all-items
profiles:
  nli:
    kind: label
    model: local/cross-encoder/nli-deberta-v3-small
    prompt: "{{ evidence | join(' ') }}"
    text_pair: "{{ claim }}"
    labels: [supported, unsupported]
    flag: [unsupported]
    label_map:
      entailment: supported
      neutral: unsupported
      contradiction: unsupported
      partially_supported: unsupported
      not_supported: unsupported
    columns: {expected: label, group: claim_id, category: label}
    bars: {recall: 0.65, false_alarm: 0.20}
