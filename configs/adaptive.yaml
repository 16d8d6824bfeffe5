# A route that learns from outcomes which models can do each task. Set the two keys, then:
#   gateway serve --config configs/adaptive.yaml
# Send each piece of work under one x-session-id, and its score to /v1/feedback.
# "gateway route report --config configs/adaptive.yaml" shows what was kept and saved.

providers:
  - name: openai
    type: openai
    api_key: ${OPENAI_API_KEY}
  - name: deepseek
    type: deepseek
    api_key: ${DEEPSEEK_API_KEY}

routes:
  - name: auto
    strategy: adaptive
    baseline: openai/gpt-6.1-sol
    models: [openai/gpt-6-luna, deepseek/deepseek-flash]
    quality: 0.95
    control: 0.1
    max_share: 0.5 # A careful start. Take it out once the report has convinced you.
