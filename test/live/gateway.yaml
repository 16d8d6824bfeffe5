# servers.py sets the variables.
listen: ${LIVE_LISTEN}
data_dir: ${LIVE_DATA_DIR}
admin_key: ${LIVE_ADMIN_KEY}
redis:
  url: ${LIVE_REDIS_URL}
retry:
  max_attempts: 1 # so that a retry cannot hide a failure

providers:
  - name: llama
    type: compatible
    base_url: ${LIVE_LLAMA_URL}/v1

models:
  - name: smollm2
    provider: llama
    context_window: 2048
    max_output_tokens: 256
    price: {input: 1, output: 2}
    limits: {rpm: 60, tpm: 100000, concurrency: 1}

routes:
  - name: auto
    strategy: tiers
    tiers:
      simple: {models: [smollm2]}
      complex: {models: [smollm2]}

keys:
  - name: live
    key: ${LIVE_API_KEY}

