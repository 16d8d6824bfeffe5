# What models.json lacks. Patterns are regular expressions on a model's id.
version: 1
date: "2026-12-29"

# hosts ties a configured provider to a vendor, whatever its type.
# family matches the bare names that go to it. Only a model's maker has one.
# clouds.go explains cloud.
vendors:
  - name: openai
    hosts: [api.openai.com]
    regions: {us.api.openai.com: us, eu.api.openai.com: eu}
    family: ^(gpt-|chatgpt-|o\d|text-embedding-|dall-e-|davinci-|babbage-|whisper-1$|tts-1|omni-moderation-)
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
  - {name: azure, own_names: true, quirks_of: [anthropic]}
  - name: amazon-bedrock
    picks:
      {cheap: global.anthropic.claude-haiku-5-5, middle: global.anthropic.claude-sonnet-5-5,
       strong: global.anthropic.claude-opus-5-5}
    quirks_of: [anthropic]
    cloud:
      names: ^([a-z-]+\.)?(amazon|anthropic|cohere|deepseek|meta|mistral|openai|qwen)\.
      resource: ^arn:[\w-]+:bedrock:[\w-]*:\d*:(foundation-model|inference-profile)/
      opaque: ^arn:[\w-]+:bedrock:[\w-]*:\d*:(application-inference-profile|provisioned-model|custom-model[\w-]*|imported-model)/
      profile: ^(global|us|us-gov|eu|apac|au|jp|ca|in)\.
      spellings:
        - {match: '^anthropic\.(claude-.+?)(-v\d(:\d)?(:\d{2,3}k)?)?$', as: $1}
        - {match: '^openai\.(gpt-\d)', as: $1}
      surcharges:
        - {match: &newer_claude '^claude-[a-z]+-(4-[5-9]|[5-9]|\d\d)\b', in: ^us-gov, times: 1.2}
        - {match: *newer_claude, times: 1.1}
        - {match: ^gpt-, in: ^us-gov, times: 1.35}
        - {match: ^gpt-, times: 1.1}
  - name: google-vertex
    picks: {cheap: gemini-3.1-flash-lite, middle: gemini-3.8-flash, strong: gemini-4-argon}
    quirks_of: [anthropic, google]
    cloud:
      names: ^(claude|gemini)-
      spellings:
        - {match: '@(default|latest)$', as: ""}
        - {match: '^(claude-.+?)(-v\d)?@(\d{8})$', as: $1-$3}
      surcharges:
        - {match: *newer_claude, times: 1.1}
        - {match: '^gemini-(3\.1-flash-(lite|image)$|3\.[5-9]|[4-9]|\d\d)', times: 1.1}
  - {name: mistral, hosts: [api.mistral.ai, codestral.mistral.ai]}
  - {name: groq, hosts: [api.groq.com]}
  - {name: xai, hosts: [api.x.ai]}
  - {name: cohere, hosts: [api.cohere.com, api.cohere.ai]}
  - {name: jina, hosts: [api.jina.ai]}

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
    match: ^(o3($|-pro|-\d)|o[4-9]|gpt-([5-9]|[12]\d))
    set: {no_stop: true}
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
  - {vendors: *openai, match: -search-(preview|api), set: {always_searches: true}}

  - {vendors: [anthropic], match: ^claude-, set: {min_cache_tokens: 1024, portable_thinking: true}}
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
  - {vendors: [anthropic], match: '^claude-(opus|fable|mythos)-([5-9]|\d\d)\b', set: {min_cache_tokens: 512}}
  - {vendors: [anthropic], match: '^claude-(fable|mythos)-', set: {thinking: adaptive, thinks_by_default: true, always_thinks: true}}
  - vendors: [anthropic]
    match: ^claude-((fable|mythos)-5-[1-9]|[a-z]+-(5-[5-9]|[6-9]|\d\d))\b
    set: {no_forced_choice: true, bound_thinking: true, always_thinks: true}
  - vendors: [anthropic]
    match: ^claude-haiku-5-5\b
    set: {no_forced_choice: false, always_thinks: false}

  - vendors: [google]
    match: ^gemini-2\.5-
    set: {thinking: budget, thinks_by_default: true, min_cache_tokens: 2048}
  - {vendors: [google], match: ^gemini-2\., set: {no_format_with_tools: true, one_search_fee: true}}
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

  - vendors: &bedrock [amazon-bedrock]
    match: \b(amazon\.(nova|titan)|meta\.|cohere\.|ai21\.|writer\.|deepseek\.r1|mistral\.(pixtral|mixtral|mistral-(7b|small|large-24)))
    set: {no_schema: true}
  - {vendors: *bedrock, match: '\b(meta\.|cohere\.|ai21\.|writer\.|mistral\.pixtral)', set: {no_forced_choice: true}}
  - {vendors: *bedrock, match: '\b(meta|mistral)\.', set: {no_user_after_tool: true}}
  - {vendors: *bedrock, match: '\bamazon\.nova-', set: {min_cache_tokens: 1024}}
  # At high, Nova refuses sampling and an output cap.
  - {vendors: *bedrock, match: '\bamazon\.nova-2-(lite|pro)', set: {thinking: effort, efforts: [low, medium]}}
  - {vendors: *bedrock, match: '\bopenai\.gpt-oss', set: {thinking: effort, efforts: [low, medium, high], thinks_by_default: true}}

  - {match: embed, set: {no_embeddings: false}}
  - {match: '^voxtral-|^gemini-.*(image|tts|transcribe)', set: {mode: any}}
  - match: (^|/)(distil-)?whisper-(1|large)|^(gpt|voxtral|grok)-(.*-)?(transcribe|whisper)
    set: {mode: transcription}
  - {match: '^tts-(1|hd)|^tts$|^(gpt|voxtral)-.*-tts|^canopylabs/orpheus', set: {mode: speech}}
  - {match: ^(gpt-image-|chatgpt-image-|dall-e-|grok-imagine-image), set: {mode: image}}
  - {match: ^(omni|text|mistral)-moderation, set: {mode: moderation}}
  - {match: '(^|/|^cohere-)rerank-|^jina-reranker-', set: {mode: rerank}}

  - {vendors: [groq, mistral], set: {plain_messages: true}}
  - vendors: [mistral]
    set:
      {nine_character_ids: true, first_system_only: true, no_user_after_tool: true,
       cap_field: max_tokens, no_developer_role: true, no_stream_options: true}
  # Mistral's chat template makes the same demands wherever the model is served.
  - match: (?i)(^|/)(open-)?(mistral|mixtral|ministral|magistral|codestral|devstral|pixtral)
    set: {nine_character_ids: true, first_system_only: true, no_user_after_tool: true}
  # So does Qwen's, from 3.5.
  - {match: '(?i)(^|/)qwen-?3[.p][5-9]', set: {first_system_only: true}}
