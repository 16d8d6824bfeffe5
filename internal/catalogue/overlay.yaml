# What models.json lacks. Patterns are regular expressions on a model's id.
version: 1
date: "2026-12-25"

# hosts ties a configured provider to a vendor, whatever its type.
# family matches the bare names that go to it. Only a model's maker has one.
vendors:
  - name: openai
    hosts: [api.openai.com]
    family: ^(gpt-|chatgpt-|o\d|text-embedding-)
    picks: {cheap: gpt-6-luna, middle: gpt-6.1-sol, strong: gpt-6-astra}
  - name: anthropic
    family: ^claude-
    picks: {cheap: claude-haiku-5-5, middle: claude-sonnet-5-5, strong: claude-opus-5-5}
    retired:
      - {match: ^claude-3-.*haiku, successor: claude-haiku-5-5}
      - {match: ^claude-3-.*opus, successor: claude-opus-5-5}
      - {match: '^claude-(3-.*sonnet|sonnet-4(-0|-5)?(-\d{8})?$)', successor: claude-sonnet-5-5}
  - name: google
    family: ^gemini-
    picks: {cheap: gemini-3.1-flash-lite, middle: gemini-3.8-flash, strong: gemini-4-argon}
    retired:
      - {match: ^gemini-2\.0-flash-lite, successor: gemini-3.1-flash-lite}
      - {match: ^gemini-2\.0-, successor: gemini-3.8-flash}
  - name: deepseek
    hosts: [api.deepseek.com]
    family: ^deepseek-[a-z0-9.-]+$
    picks: {cheap: deepseek-flash, middle: deepseek-flash, strong: deepseek-v4-pro}
    retired:
      - {match: ^deepseek-(chat|reasoner)$, successor: deepseek-flash}
  # An Azure model is a deployment, whose name its owner chose.
  - {name: azure, own_names: true}
  - {name: mistral, hosts: [api.mistral.ai, codestral.mistral.ai]}
  - {name: groq, hosts: [api.groq.com]}
  - {name: xai, hosts: [api.x.ai]}

# In the shape of models.json. These come from single models.dev entries of
# September to November 2026, and were not checked with the providers.
models:
  openai:
    gpt-6-luna: &gpt
      reasoning: true
      temperature: false
      tool_call: true
      modalities: {input: [text, image, pdf]}
      limit: {context: 1050000, input: 922000, output: 128000}
      cost:
        {input: 0.1, cache_read: 0.01, cache_write: 0.125, output: 0.5,
         tiers: [{tier: {size: 272000}, input: 0.2, output: 0.75}]}
    gpt-6.1-sol:
      <<: *gpt
      cost:
        {input: 2, cache_read: 0.1, cache_write: 2.5, output: 10,
         tiers: [{tier: {size: 272000}, input: 4, output: 15}]}
    gpt-6-astra:
      <<: *gpt
      cost:
        {input: 10, cache_read: 1, cache_write: 12.5, output: 50,
         tiers: [{tier: {size: 272000}, input: 20, output: 75}]}
  anthropic:
    claude-haiku-5-5: &claude
      <<: *gpt
      limit: {context: 1000000, output: 128000}
      cost:
        {input: 0.1, cache_read: 0.01, cache_write: 0.125, output: 0.5,
         tiers: [{tier: {size: 100000}, input: 0.5, output: 2.5}]}
    claude-sonnet-5-5:
      <<: *claude
      cost: {input: 2, cache_read: 0.1, cache_write: 2.5, output: 10}
    claude-opus-5-5:
      <<: *claude
      cost: {input: 4, cache_read: 0.2, cache_write: 5, output: 20}
  google:
    gemini-3.8-flash:
      <<: *gpt
      temperature: true
      limit: {context: 1048576, output: 65536}
      cost: {input: 0.75, cache_read: 0.075, output: 3.75}
      surge: {times: 2, from: "2027-01-01T00:00:00Z"}
    gemini-4-argon:
      <<: *gpt
      # Sources differ on the output; the smaller is never refused.
      limit: {context: 1048576, output: 32768}
      cost: {input: 4, cache_read: 0.2, output: 20}
  deepseek:
    deepseek-flash:
      reasoning: true
      tool_call: true
      modalities: {input: [text]}
      limit: {context: 1048576, output: 393216}
      cost: {input: 0.15, cache_read: 0.003, output: 0.6}
      surge: {times: 2, weekday_hours: [1, 2, 3, 6, 7, 8, 9]}

# Rules apply in order, on top of a model's entry. A pattern that is open towards
# higher versions gives a model that has no entry yet its family's newest quirks.
quirks:
  - vendors: &openai [openai, azure]
    match: ^(o\d|gpt-([5-9]|[12]\d))
    set: {cap_field: max_completion_tokens, min_cache_tokens: 1024}
  - {vendors: *openai, match: '^gpt-4(o|\.1)', set: {min_cache_tokens: 1024}}
  - {vendors: *openai, match: '^gpt-3\.?5-turbo(-\d{4})?$', set: {no_tools: false}}
  - vendors: *openai
    match: ^(gpt-3|gpt-4(-|$)|gpt-4o-2024-05-13)
    set: {no_schema: true}
  - vendors: *openai
    match: ^(o\d|gpt-5(-mini|-nano|-codex|-pro)?(-\d|$)|gpt-5\.\d+-pro|gpt-5\.[12]-codex)
    set: {thinking: effort, no_sampling: true, thinks_by_default: true, always_thinks: true}
  - vendors: *openai
    match: ^gpt-(5\.([4-9]|\d\d)|[6-9]|[12]\d)
    set: {thinking: effort, no_sampling: true, tools_need_responses: true}
  - vendors: *openai
    match: ^gpt-(5\.([6-9]|\d\d)|[6-9]|[12]\d)
    set: {thinks_by_default: true, efforts: [none, low, medium, high, xhigh, max]}
  - vendors: *openai
    match: ^gpt-([6-9]|[12]\d)[\d.]*-(astra|sol)
    set: {always_thinks: true, efforts: [low, medium, high, xhigh, max]}
  - vendors: *openai
    match: ^(gpt-[\d.]+|o\d(-mini)?)-(pro|codex|deep-research)\b|^codex-
    set: {responses_only: true}

  - {vendors: [anthropic], match: ^claude-, set: {min_cache_tokens: 1024}}
  - vendors: [anthropic]
    match: ^claude-(3-|[a-z]+-4(-0)?(-\d{8})?$)
    set: {no_schema: true}
  - {vendors: [anthropic], match: '^claude-[a-z]+-4-5\b', set: {thinking: budget}}
  - {vendors: [anthropic], match: '^claude-(opus-4-[56]|haiku-4-5)\b', set: {min_cache_tokens: 4096}}
  - vendors: [anthropic]
    match: ^claude-[a-z]+-(4-[6-9]|[5-9]|\d\d)\b
    set: {thinking: adaptive, no_prefill: true}
  - vendors: [anthropic]
    match: ^claude-[a-z]+-(4-[7-9]|[5-9]|\d\d)\b
    set: {no_sampling: true, efforts: [low, medium, high, xhigh, max]}
  - {vendors: [anthropic], match: '^claude-opus-4-7\b', set: {min_cache_tokens: 2048}}
  - vendors: [anthropic]
    match: ^claude-[a-z]+-(4-[89]|[5-9]|\d\d)\b
    set: {late_system: true}
  - vendors: [anthropic]
    match: ^claude-[a-z]+-([5-9]|\d\d)\b
    set: {thinks_by_default: true}
  - {vendors: [anthropic], match: '^claude-(opus|fable)-([5-9]|\d\d)\b', set: {min_cache_tokens: 512}}
  - {vendors: [anthropic], match: ^claude-fable-, set: {always_thinks: true}}
  - vendors: [anthropic]
    match: ^claude-(fable-5-[1-9]|[a-z]+-(5-[5-9]|[6-9]|\d\d))\b
    set: {no_forced_choice: true, bound_thinking: true, always_thinks: true}
  - vendors: [anthropic]
    match: ^claude-haiku-5-5\b
    set: {no_forced_choice: false, always_thinks: false}

  - vendors: [google]
    match: ^gemini-2\.5-
    set: {thinking: budget, thinks_by_default: true, min_cache_tokens: 2048}
  - {vendors: [google], match: ^gemini-2\., set: {no_format_with_tools: true}}
  - {vendors: [google], match: ^gemini-2\.5-flash-lite, set: {thinks_by_default: false}}
  - {vendors: [google], match: ^gemini-2\.5-pro, set: {always_thinks: true}}
  - vendors: [google]
    match: ^gemini-([3-9]|\d\d)
    set: {thinking: effort, thinks_by_default: true, always_thinks: true, signed_calls: true, min_cache_tokens: 4096}
  # These names move to each new model.
  - {vendors: [google], match: ^gemini-.*-latest$, set: {signed_calls: true}}
  - vendors: [google]
    match: ^gemini-(3\.([6-9]|\d\d)|[4-9]|\d\d)
    set: {no_sampling: true, no_prefill: true, efforts: [low, medium, high]}

  - vendors: [deepseek]
    set: {cap_field: max_tokens, no_developer_role: true, no_schema: true}
  - vendors: [deepseek]
    match: ^deepseek-
    set:
      {thinking: toggle, efforts: [high, max], thinks_by_default: true,
       no_forced_choice: true, replays_reasoning: true}
  - {vendors: [deepseek], match: ^deepseek-chat$, set: {thinks_by_default: false}}

  - {match: embed, set: {no_embeddings: false}}

  - {vendors: [groq, mistral], set: {plain_messages: true}}
  - vendors: [mistral]
    set: {nine_character_ids: true, cap_field: max_tokens, no_developer_role: true, no_stream_options: true}
  # Mistral's chat template makes the same demand wherever the model is served.
  - match: (?i)(^|/)(open-)?(mistral|mixtral|ministral|magistral|codestral|devstral|pixtral)
    set: {nine_character_ids: true}
