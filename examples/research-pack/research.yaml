topic: Should a landlord fit heat pumps in terraced homes?
freshness:
  max_source_age_months: 120
sections:
  - id: 01-heat-pumps
    purpose: Establish what a heat pump does to bills and to tenants.
    status: gated
review_profiles:
  smollm2:
    general_model: local/HuggingFaceTB/SmolLM2-1.7B-Instruct
    mode: general
    review_window: 1
    notes: Runs in this process, one claim at a time.
  hermes-two-pass-deterministic:
    general_model: hermes3:8b
    critic_model: hermes3:8b
    mode: two_pass
    review_window: 30
    reviewer_options: {temperature: 0, seed: 7}
