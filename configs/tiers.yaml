# Three tiers over four providers. Set the four keys, then:
#   gateway serve --config configs/tiers.yaml
# Prices, windows and quirks come from the catalogue. The limits are examples:
# put in those of your own accounts.

providers:
  - name: openai
    type: openai
    api_key: ${OPENAI_API_KEY}
  - name: anthropic
    type: anthropic
    api_key: ${ANTHROPIC_API_KEY}
  - name: gemini
    type: gemini
    api_key: ${GEMINI_API_KEY}
  - name: deepseek
    type: deepseek
    api_key: ${DEEPSEEK_API_KEY}

models:
  - name: deepseek-flash
    provider: deepseek
    limits: {rpm: 2000, tpm: 1_000_000, concurrency: 50}
  - name: gemini-3.1-flash-lite
    provider: gemini
    limits: {rpm: 1000, tpm: 500_000, concurrency: 20}
  - name: gpt-6-luna
    provider: openai
    limits: {rpm: 500, tpm: 150_000, concurrency: 10}
  - name: gpt-6.1-sol
    provider: openai
    limits: {rpm: 500, tpm: 150_000, concurrency: 10}
  - name: claude-sonnet-5-5
    provider: anthropic
    limits: {rpm: 400, tpm: 120_000, concurrency: 8}

routes:
  - name: auto
    strategy: tiers
    threshold: 100
    tool_weight: 50
    escalate_after_messages: 10
    baseline: gpt-6.1-sol
    tiers:
      simple: {models: [deepseek-flash], with_tools: [gemini-3.1-flash-lite]}
      moderate: {models: [gpt-6-luna]}
      complex: {models: [gpt-6.1-sol], with_tools: [claude-sonnet-5-5]}
