# Eight entries of this gym's corpus are public figures, whose facts were model-written and not
# checked. Every other entry is invented. The expected ranges are model-labelled.

model: local/HuggingFaceTB/SmolLM2-1.7B-Instruct

# Short names for --model and --models. Each is a model string, or a model with its settings.
aliases:
  opus: anthropic/claude-opus-4-5
  sonnet: anthropic/claude-sonnet-4-5
  haiku: anthropic/claude-haiku-4-5
  gemini-flash: gemini/gemini-2.5-flash
  smol-135m: local/HuggingFaceTB/SmolLM2-135M-Instruct
  smol-360m: local/HuggingFaceTB/SmolLM2-360M-Instruct

scale: [0, 10]
whole_scores: true
dimensions: [prior_success, network_quality, technical_depth, academic, engineering, publication, media]

targets:
  range_accuracy: 0.80  # above
  kendall_tau: 0.8      # above
  spread: 2.0           # above
  cluster: 0.50         # below
  agreement: 0.7        # above, between two models

# An assessor has a `prompt_file` in this folder, or a `function: python:MODULE:FUNCTION`.
# Without `dimensions`, it scores the one that it is named after.
assessors:
  core:
    prompt_file: assessors/core.md
    dimensions: [prior_success, network_quality, technical_depth]
  academic:
    prompt_file: assessors/academic.md
  engineering:
    prompt_file: assessors/engineering.md
  publication:
    prompt_file: assessors/publication.md
  media:
    prompt_file: assessors/media.md
