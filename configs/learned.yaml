# A learned route between a weak and a strong model. Set the key, then:
#   gateway serve --config configs/learned.yaml
# docs/learned-router.md says what to expect, and how to train on your own traffic.

providers:
  - name: openai
    type: openai
    api_key: ${OPENAI_API_KEY}

routes:
  - name: auto
    strategy: learned
    quality: 0.95              # the share of accuracy to keep, on traffic like the training rows
    # weights: router.weights  # from `gateway router train`; relative to this file
    tiers:
      simple: {models: [gpt-6-luna]}
      complex: {models: [gpt-6.1-sol]}
