# The route of tested_agent.py. It starts on the baseline, and moves to the cheap model as far as the scores allow.

providers:
  - {name: openai, type: openai, api_key: "${OPENAI_API_KEY}"}

routes:
  - name: auto
    strategy: adaptive
    baseline: gpt-6.1-sol
    models: [gpt-6-luna]
    quality: 0.95 # The share of the baseline's pass rate to keep.
