openapi: 3.1.0
info:
  title: Drover
  version: "1"
  description: |
    The gateway's routes. Those of OpenAI, Anthropic, Google and MCP are described only
    as far as the gateway adds to them. Replies may gain fields. See api.md for
    the headers, the error codes and the other prefixes that the routes take.
servers: [{url: "http://127.0.0.1:8080"}]
security: [{clientKey: []}, {clientKeyHeader: []}, {googleKeyHeader: []}]
tags: [{name: Models}, {name: Client}, {name: Tools}, {name: Admin}, {name: Operations}]

paths:
  /v1/chat/completions:
    post:
      operationId: createChatCompletion
      tags: [Models]
      summary: OpenAI's Chat Completions
      parameters: &labels
        - $ref: "#/components/parameters/UserHeader"
        - {name: x-gateway-tags, in: header, description: "Up to 16 tags, with commas.", schema: {type: string}}
        - {name: x-session-id, in: header, description: Names the conversation., schema: {type: string}}
      requestBody: {$ref: "#/components/requestBodies/ModelCall"}
      responses: &modelReply
        "200": {$ref: "#/components/responses/ModelReply"}
        default: &error {$ref: "#/components/responses/Error"}
  /v1/responses:
    post:
      operationId: createResponse
      tags: [Models]
      summary: OpenAI's Responses
      parameters: *labels
      requestBody: {$ref: "#/components/requestBodies/ModelCall"}
      responses: *modelReply
    get:
      operationId: refuseWebSocket
      tags: [Models]
      summary: Decline a WebSocket, so that Codex goes on over HTTP
      security: []
      responses: {"426": *error}
  /v1/responses/{id}:
    get:
      operationId: getResponse
      tags: [Models]
      summary: Read one of the key's stored responses
      description: Their prompts and replies rest in the gateway's memory or in Redis, for policy.stored_responses.ttl.
      parameters: [&responseId {name: id, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {description: OpenAI's response object., content: {application/json: {schema: {type: object}}}}
        default: *error
    delete:
      operationId: deleteResponse
      tags: [Models]
      summary: Delete a stored response, at its provider too
      parameters: [*responseId]
      responses:
        "200": {description: OpenAI's notice of the deletion., content: {application/json: {schema: {type: object}}}}
        default: *error
  /v1/responses/{id}/input_items:
    get:
      operationId: listInputItems
      tags: [Models]
      summary: List the items that led to a stored response
      parameters:
        - *responseId
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 20}}
        - {name: order, in: query, schema: {type: string, enum: [asc, desc], default: desc}}
        - {name: after, in: query, description: The last id of the page before., schema: {type: string}}
      responses:
        "200": {description: OpenAI's list of items., content: {application/json: {schema: {type: object}}}}
        default: *error
  /v1/messages:
    post:
      operationId: createMessage
      tags: [Models]
      summary: Anthropic's Messages
      parameters: *labels
      requestBody: {$ref: "#/components/requestBodies/ModelCall"}
      responses: *modelReply
  /v1/messages/count_tokens:
    post:
      operationId: countTokens
      tags: [Models]
      summary: Count the prompt of a Messages request
      requestBody: {$ref: "#/components/requestBodies/ModelCall"}
      responses:
        "200":
          description: Anthropic's count for its own models, and otherwise an estimate.
          content: {application/json: {schema: {type: object, properties: {input_tokens: {type: integer}}}}}
        default: *error
  /v1/embeddings:
    post:
      operationId: createEmbeddings
      tags: [Models]
      summary: OpenAI's Embeddings
      parameters: *labels
      requestBody: {$ref: "#/components/requestBodies/ModelCall"}
      responses: *modelReply
  /v1/completions:
    post:
      operationId: createCompletion
      tags: [Models]
      summary: OpenAI's legacy Completions
      parameters: *labels
      requestBody: {$ref: "#/components/requestBodies/ModelCall"}
      responses: *modelReply
  /v1/audio/transcriptions:
    post:
      operationId: createTranscription
      tags: [Models]
      summary: OpenAI's transcriptions
      parameters: *labels
      requestBody: {$ref: "#/components/requestBodies/Upload"}
      responses: &transcript
        "200":
          description: The transcript, in the response_format asked for.
          content: {application/json: {schema: {type: object}}, text/plain: {}, text/event-stream: {}}
        default: *error
  /v1/audio/translations:
    post:
      operationId: createTranslation
      tags: [Models]
      summary: OpenAI's translations of audio
      parameters: *labels
      requestBody: {$ref: "#/components/requestBodies/Upload"}
      responses: *transcript
  /v1/audio/speech:
    post:
      operationId: createSpeech
      tags: [Models]
      summary: OpenAI's speech
      parameters: *labels
      requestBody: {$ref: "#/components/requestBodies/ModelCall"}
      responses:
        "200": {description: "The audio, as it is made.", content: {audio/*: {}, text/event-stream: {}}}
        default: *error
  /v1/images/generations:
    post:
      operationId: createImage
      tags: [Models]
      summary: OpenAI's image generation
      parameters: *labels
      requestBody: {$ref: "#/components/requestBodies/ModelCall"}
      responses: *modelReply
  /v1/images/edits:
    post:
      operationId: createImageEdit
      tags: [Models]
      summary: OpenAI's image edits, as a form or as JSON
      parameters: *labels
      requestBody: {$ref: "#/components/requestBodies/Upload"}
      responses: *modelReply
  /v1/moderations:
    post:
      operationId: createModeration
      tags: [Models]
      summary: OpenAI's moderations
      parameters: *labels
      requestBody: {$ref: "#/components/requestBodies/ModelCall"}
      responses: *modelReply
  /v1/rerank:
    post:
      operationId: rerank
      tags: [Models]
      summary: Rank documents, as Cohere, Jina and vLLM do
      parameters: *labels
      requestBody: {$ref: "#/components/requestBodies/ModelCall"}
      responses: *modelReply
  /v2/rerank:
    post:
      operationId: rerankV2
      tags: [Models]
      summary: The same as /v1/rerank
      parameters: *labels
      requestBody: {$ref: "#/components/requestBodies/ModelCall"}
      responses: *modelReply
  /v1/models:
    get:
      operationId: listModels
      tags: [Models]
      summary: List the routes and models that the key may use
      responses:
        "200":
          description: The routes, then the listed models.
          content:
            application/json:
              schema:
                type: object
                properties:
                  object: {const: list}
                  data: {type: array, items: {$ref: "#/components/schemas/Model"}}
                  has_more: {const: false}
        default: *error
  /v1/models/{id}:
    get:
      operationId: getModel
      tags: [Models]
      summary: Describe a route or a model
      parameters: [{name: id, in: path, required: true, description: It may hold slashes., schema: {type: string}}]
      responses:
        "200": {description: The model., content: {application/json: {schema: {$ref: "#/components/schemas/Model"}}}}
        default: *error
    post:
      operationId: callGeminiV1
      tags: [Models]
      summary: Gemini's methods, as under /v1beta
      security: &googleKeys [{googleKeyHeader: []}, {googleKeyQuery: []}, {clientKey: []}]
      parameters: &geminiCall
        - name: id
          in: path
          required: true
          description: A route or a model, a colon, and the method.
          schema: {type: string, pattern: ":(generateContent|streamGenerateContent|countTokens|embedContent|batchEmbedContents)$"}
        - {name: alt, in: query, description: Streams events in place of one JSON array., schema: {const: sse}}
      requestBody: &geminiBody
        required: true
        description: A request as Google defines it.
        content: {application/json: {schema: {type: object, additionalProperties: true, properties: {gateway: {$ref: "#/components/schemas/Options"}}}}}
      responses: &geminiReply
        "200": {description: Gemini's response., content: {application/json: {schema: {type: [object, array]}}, text/event-stream: {schema: {type: string}}}}
        default: &geminiError
          description: An error in Google's shape. The gateway's code is the reason of the first detail.
          content:
            application/json:
              schema:
                type: object
                properties:
                  error:
                    type: object
                    properties: {code: {type: integer}, message: {type: string}, status: {type: string}, details: {type: array, items: {type: object}}}
  /v1beta/models/{id}:
    post:
      operationId: callGemini
      tags: [Models]
      summary: Gemini's methods
      security: *googleKeys
      parameters: *geminiCall
      requestBody: *geminiBody
      responses: *geminiReply
    get:
      operationId: getGeminiModel
      tags: [Models]
      summary: Describe a route or a model in Gemini's shape
      security: *googleKeys
      parameters: [{name: id, in: path, required: true, description: It may hold slashes., schema: {type: string}}]
      responses:
        "200":
          description: The model.
          content:
            application/json:
              schema: &geminiModel
                type: object
                properties:
                  name: {type: string}
                  displayName: {type: string}
                  inputTokenLimit: {type: integer}
                  outputTokenLimit: {type: integer}
                  supportedGenerationMethods: {type: array, items: {type: string}}
        default: *geminiError
  /v1beta/models:
    get:
      operationId: listGeminiModels
      tags: [Models]
      summary: List the key's routes and models in Gemini's shape
      security: *googleKeys
      responses:
        "200": {description: All of them on one page., content: {application/json: {schema: {type: object, properties: {models: {type: array, items: *geminiModel}}}}}}
        default: *geminiError

  /v1/route:
    post:
      operationId: explainRoute
      tags: [Client]
      summary: Say where a Chat Completions request would go, and call nobody
      requestBody: {$ref: "#/components/requestBodies/ModelCall"}
      responses:
        "200": {description: The choice., content: {application/json: {schema: {$ref: "#/components/schemas/Explanation"}}}}
        default: *error
  /v1/usage:
    get:
      operationId: getOwnUsage
      tags: [Client]
      summary: Show the caller's spend, budgets and limits
      parameters:
        - $ref: "#/components/parameters/UserHeader"
        - {name: user, in: query, description: An end user., schema: {type: string}}
        - {name: session, in: query, description: A session id or a run_id. x-session-id names one too., schema: {type: string}}
      responses:
        "200":
          description: The key, its team if it has one, and the end user if one was named.
          content:
            application/json:
              schema:
                type: object
                required: [key]
                properties:
                  key: {$ref: "#/components/schemas/LimitState"}
                  team: {$ref: "#/components/schemas/LimitState"}
                  user: {$ref: "#/components/schemas/LimitState"}
                  session_budget: {$ref: "#/components/schemas/Budget"}
                  session: {$ref: "#/components/schemas/LimitState"}
        default: *error
  /v1/feedback:
    post:
      operationId: sendFeedback
      tags: [Client]
      summary: Score one of the key's runs or requests
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Feedback"}}}}
      responses:
        "200": {description: The score replaced any earlier one., content: {application/json: {schema: {$ref: "#/components/schemas/Feedback"}}}}
        default: *error

  /v1/tools:
    get:
      operationId: listTools
      tags: [Tools]
      summary: List the gateway-run tools that the key may use
      responses:
        "200":
          description: Each as a Chat Completions request takes it.
          content:
            application/json:
              schema:
                type: object
                properties:
                  object: {const: list}
                  data:
                    type: array
                    items:
                      type: object
                      properties: {type: {const: function}, name: {type: string}, function: {type: object}}
        default: *error
  /v1/tools/{tool}/call:
    parameters: &tool [{name: tool, in: path, required: true, schema: {type: string, maxLength: 128}}]
    post:
      operationId: callTool
      tags: [Tools]
      summary: Run a gateway-run tool, through the cache
      requestBody: {$ref: "#/components/requestBodies/ToolCall"}
      responses:
        "200":
          description: The result. Bad arguments are a 400, and the tool's failure a 502.
          content: {application/json: {schema: {type: object, properties: {result: {}, cached: {type: boolean}}}}}
        default: *error
  /v1/tool_cache/{tool}/get:
    parameters: *tool
    post:
      operationId: getToolResult
      tags: [Tools]
      summary: Look up a tool's result
      requestBody: {$ref: "#/components/requestBodies/ToolCall"}
      responses:
        "200":
          description: On a miss the result is null.
          content: {application/json: {schema: {type: object, properties: {hit: {type: boolean}, result: {}}}}}
        default: *error
  /v1/tool_cache/{tool}/set:
    parameters: *tool
    post:
      operationId: setToolResult
      tags: [Tools]
      summary: Store a tool's result
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/ToolCall"
              required: [result]
              properties: {result: {description: Any JSON of up to 1 MiB.}}
      responses:
        "200":
          description: Whether it was stored. Only a listed tool's result may not be.
          content:
            application/json:
              schema:
                type: object
                properties:
                  stored: {type: boolean}
                  reason: {enum: [failure, not_accepted, not_json, no_user_or_session, run_scored_badly, invalidated, disagreed]}
        default: *error
  /v1/tool_cache/{tool}/invalidate:
    parameters: *tool
    post:
      operationId: invalidateToolResults
      tags: [Tools]
      summary: Remove one result, or without arguments all of the caller's for the tool
      requestBody: {$ref: "#/components/requestBodies/ToolCall"}
      responses: &removed
        "200": {description: How many went., content: {application/json: {schema: {type: object, properties: {removed: {type: integer}}}}}}
        default: *error
  /mcp:
    post:
      operationId: mcp
      tags: [Tools]
      summary: The gateway-run tools, as a stateless MCP server over streamable HTTP
      parameters: [{$ref: "#/components/parameters/UserHeader"}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, description: A JSON-RPC message.}}}}
      responses:
        "200": {description: A JSON-RPC reply., content: {application/json: {schema: {type: object}}}}
        "202": {description: A notification was taken.}
        "401": *error

  /admin/usage:
    parameters: &filters
      - {name: from, in: query, description: A UTC date or an RFC 3339 time., schema: {type: string}}
      - {name: to, in: query, description: Likewise. A date includes its day., schema: {type: string}}
      - {name: day, in: query, schema: {type: string, format: date}}
      - {name: hour, in: query, schema: {type: string, format: date-time}}
      - {name: model, in: query, schema: {type: string}}
      - {name: provider, in: query, schema: {type: string}}
      - {name: tier, in: query, schema: {type: string}}
      - {name: key, in: query, schema: {type: string}}
      - {name: team, in: query, schema: {type: string}}
      - {name: user, in: query, schema: {type: string}}
      - {name: tag, in: query, schema: {type: string}}
      - {name: route, in: query, schema: {type: string}}
      - {name: task, in: query, schema: {type: string}}
      - {name: prompt, in: query, description: As name@version., schema: {type: string}}
    get:
      operationId: reportUsage
      tags: [Admin]
      summary: Sum the ledger by groups
      security: &admin [{adminKey: []}, {session: []}]
      parameters:
        - name: by
          in: query
          explode: false
          schema: {type: array, default: [model], items: {enum: [model, provider, tier, key, team, user, tag, prompt, route, task, day, hour]}}
        - {name: top, in: query, description: "Only so many groups, the dearest first.", schema: {type: integer, minimum: 1, maximum: 1000}}
        - {name: format, in: query, schema: {enum: [json, csv, xlsx], default: json}}
      responses:
        "200":
          description: Up to 100,000 rows as JSON, or 1,048,575 as a file, sorted by group.
          content:
            application/json: {schema: {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/Usage"}}}}}
            text/csv: {schema: {type: string}}
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: {schema: {type: string, format: binary}}
        default: *error
  /admin/requests:
    parameters: *filters
    get:
      operationId: listRequests
      tags: [Admin]
      summary: List requests, by default the newest first
      security: *admin
      parameters:
        - {name: status, in: query, description: 'An HTTP status, or "error" for any from 400 up.', schema: {type: string}}
        - {name: session, in: query, description: A session's id or a run's., schema: {type: string}}
        - {name: min_latency_ms, in: query, schema: {type: number, minimum: 0}}
        - {name: max_latency_ms, in: query, schema: {type: number, minimum: 0}}
        - {name: min_cost_usd, in: query, schema: {type: number, minimum: 0}}
        - {name: max_cost_usd, in: query, schema: {type: number, minimum: 0}}
        - {name: sort, in: query, description: The greatest comes first., schema: {type: string, enum: [time, latency, cost], default: time}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
        - {name: cursor, in: query, description: Another page's next_cursor or prev_cursor., schema: {type: string}}
      responses:
        "200":
          description: A page. The last has no next_cursor, and the first no prev_cursor.
          content:
            application/json:
              schema:
                type: object
                properties:
                  data: {type: array, items: {$ref: "#/components/schemas/Record"}}
                  next_cursor: {type: string}
                  prev_cursor: {type: string}
        default: *error
  /admin/requests/{id}:
    get:
      operationId: getRequest
      tags: [Admin]
      summary: Show one request and its steps
      security: *admin
      parameters: [{name: id, in: path, required: true, description: Its x-request-id., schema: {type: string}}]
      responses:
        "200": {description: The record., content: {application/json: {schema: {$ref: "#/components/schemas/Record"}}}}
        default: *error
  /admin/sessions:
    get:
      operationId: listSessions
      tags: [Admin]
      summary: List runs, newest first
      security: *admin
      parameters:
        - {name: id, in: query, schema: {type: string}}
        - {name: key, in: query, schema: {type: string}}
        - {name: task, in: query, schema: {type: string}}
        - {name: from, in: query, schema: {type: string}}
        - {name: to, in: query, schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
        - {name: cursor, in: query, schema: {type: string}}
      responses:
        "200":
          description: One page.
          content: {application/json: {schema: {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/Session"}}, next_cursor: {type: string}}}}}
        default: *error
  /admin/sessions/{id}:
    get:
      operationId: getSession
      tags: [Admin]
      summary: Show one run and its requests
      security: *admin
      parameters:
        - {name: id, in: path, required: true, description: A session id or a run_id., schema: {type: string}}
        - {name: key, in: query, schema: {type: string}}
        - {name: cursor, in: query, schema: {type: string}}
      responses:
        "200": {description: The latest run of that name., content: {application/json: {schema: {$ref: "#/components/schemas/SessionWithRecords"}}}}
        default: *error
  /admin/users/{user}:
    delete:
      operationId: forgetUser
      tags: [Admin]
      summary: Remove an end user's name and stored content, and keep the totals
      security: *admin
      parameters: [{name: user, in: path, required: true, schema: {type: string}}]
      responses:
        "200":
          description: The user is forgotten, or was never known.
          content: {application/json: {schema: {type: object, properties: {requests: {type: integer, description: The stored records that had the name.}}}}}
        default: *error
  /admin/routes:
    get:
      operationId: listRoutes
      tags: [Admin]
      summary: List the routes
      security: *admin
      responses:
        "200":
          description: As configured.
          content: {application/json: {schema: {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/Route"}}}}}}
        default: *error
  /admin/routes/{name}:
    get:
      operationId: reportOnRoute
      tags: [Admin]
      summary: Show the quality that a route has kept and the money that it has saved
      security: *admin
      parameters: [{name: name, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {description: Task by task., content: {application/json: {schema: {$ref: "#/components/schemas/RouteReport"}}}}
        default: *error
  /admin/keys:
    get:
      operationId: listKeys
      tags: [Admin]
      summary: List the keys, without their secrets
      security: *admin
      responses:
        "200":
          description: Those of the configuration and those made here.
          content: {application/json: {schema: {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/Key"}}}}}}
        default: *error
    post:
      operationId: createKey
      tags: [Admin]
      summary: Create a key
      security: *admin
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Key"}}}}
      responses: {"201": {$ref: "#/components/responses/Key"}, default: *error}
  /admin/keys/{name}:
    parameters: &keyName [{name: name, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getKey
      tags: [Admin]
      summary: Show a key
      security: *admin
      responses: &key {"200": {$ref: "#/components/responses/Key"}, default: *error}
    patch:
      operationId: updateKey
      tags: [Admin]
      summary: Change a key
      parameters: &ifMatch [{name: If-Match, in: header, description: "The ETag that was read. If there has been a change since, the reply is a 412.", schema: {type: string}}]
      security: *admin
      requestBody:
        required: true
        description: A JSON merge patch of the key, in which null removes a field. The name and the secret cannot change.
        content: {application/json: {schema: {type: object}, example: {limits: {rpm: 5}, budget: null}}}
      responses: *key
    delete:
      operationId: revokeKey
      tags: [Admin]
      summary: Revoke a key
      parameters: *ifMatch
      security: *admin
      responses: &deleted
        "200":
          description: Its records stay.
          content: {application/json: {schema: {type: object, properties: {name: {type: string}, deleted: {const: true}}}}}
        default: *error
  /admin/keys/{name}/rotate:
    parameters: *keyName
    post:
      operationId: rotateKey
      tags: [Admin]
      summary: Replace a key's secret
      parameters: *ifMatch
      security: *admin
      responses: *key
  /admin/teams:
    get:
      operationId: listTeams
      tags: [Admin]
      summary: List the teams
      security: *admin
      responses:
        "200":
          description: Those of the configuration and those made here.
          content: {application/json: {schema: {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/Team"}}}}}}
        default: *error
    post:
      operationId: createTeam
      tags: [Admin]
      summary: Create a team
      security: *admin
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Team"}}}}
      responses: {"201": {$ref: "#/components/responses/Team"}, default: *error}
  /admin/teams/{name}:
    parameters: *keyName
    get:
      operationId: getTeam
      tags: [Admin]
      summary: Show a team
      security: *admin
      responses: &team {"200": {$ref: "#/components/responses/Team"}, default: *error}
    patch:
      operationId: updateTeam
      tags: [Admin]
      summary: Change a team
      parameters: *ifMatch
      security: *admin
      requestBody:
        required: true
        description: A JSON merge patch of the team, in which null removes a field. The name cannot change.
        content: {application/json: {schema: {type: object}, example: {budget: {usd: 200}}}}
      responses: *team
    delete:
      operationId: deleteTeam
      tags: [Admin]
      summary: Delete a team that has no keys
      parameters: *ifMatch
      security: *admin
      responses: *deleted
  /admin/warnings:
    post:
      operationId: listWarnings
      tags: [Admin]
      summary: Say what looks wrong in a key's or a team's entry, without saving it
      security: *admin
      parameters: [{name: new_key, in: query, description: "A new key's name, to be checked for spend that it would inherit.", schema: {type: string}}]
      requestBody: {required: true, content: {application/json: {schema: {type: object}, example: {models: [atuo]}}}}
      responses:
        "200":
          description: A sentence for each warning.
          content: {application/json: {schema: {type: object, properties: {data: {type: array, items: {type: string}}}}}}
        default: *error
  /admin/audit:
    get:
      operationId: listAudit
      tags: [Admin]
      summary: List who changed what, newest first
      security: *admin
      parameters:
        - {name: actor, in: query, schema: {type: string}}
        - {name: action, in: query, schema: {type: string}}
        - {name: target, in: query, schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
        - {name: cursor, in: query, description: An earlier reply's next_cursor., schema: {type: string}}
      responses:
        "200":
          description: One page. Entries are kept for 400 days.
          content:
            application/json:
              schema:
                type: object
                properties:
                  data: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}
                  next_cursor: {type: string}
        default: *error
  /admin/limits:
    get:
      operationId: getLimits
      tags: [Admin]
      summary: Show limits, budgets and provider health
      security: *admin
      responses:
        "200":
          description: How each stands now.
          content:
            application/json:
              schema:
                type: object
                properties:
                  models: &states {type: array, items: {$ref: "#/components/schemas/LimitState"}}
                  gateway: {$ref: "#/components/schemas/LimitState"}
                  providers: *states
                  keys: *states
                  teams: *states
        default: *error
  /admin/alerts:
    get:
      operationId: listAlerts
      tags: [Admin]
      summary: List the hooks, and the latest alerts that this replica sent
      security: *admin
      responses:
        "200":
          description: At most 200 deliveries, newest first.
          content:
            application/json:
              schema:
                type: object
                properties:
                  hooks:
                    type: array
                    items:
                      type: object
                      properties:
                        name: {type: string}
                        format: {enum: [json, slack]}
                        events: {type: array, items: &alertEvent {enum: [budget, provider, quality, guard]}}
                  data:
                    type: array
                    items:
                      type: object
                      properties:
                        event: *alertEvent
                        subject: {type: string}
                        scope: {type: string}
                        message: {type: string}
                        at: {type: string, format: date-time}
                        percent: {type: integer}
                        resolved: {type: boolean}
                        hook: {type: string}
                        state: {enum: [pending, delivered, failed]}
                        error: {type: string}
        default: *error
  /admin/tools:
    get:
      operationId: listToolStatuses
      tags: [Admin]
      summary: List every tool, with this replica's hits and misses
      security: *admin
      responses:
        "200":
          description: The tools.
          content: {application/json: {schema: {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/ToolStatus"}}}}}}
        default: *error
  /admin/tools/{tool}/cache:
    parameters: *tool
    delete:
      operationId: clearToolCache
      tags: [Admin]
      summary: Remove everybody's cached results of a tool
      security: *admin
      responses: *removed
  /admin/outline:
    get:
      operationId: getOutline
      tags: [Admin]
      summary: Name the configuration's teams and prompts
      security: *admin
      responses:
        "200":
          description: What the console needs of the configuration.
          content:
            application/json:
              schema:
                type: object
                properties:
                  teams: {type: array, items: {type: string}}
                  prompts: {type: array, items: {type: object, properties: {name: {type: string}, version: {type: string}}}}
                  needs_client_key: {type: boolean, description: False while the gateway takes any key.}
                  prices:
                    type: object
                    properties:
                      date: {type: string, format: date}
                      age_days: {type: integer}
                      unpriced: {type: array, items: {type: string}, description: The configured models that have no price.}
        default: *error

  /admin/me:
    get:
      operationId: getMe
      tags: [Admin]
      summary: Say who the caller is, and what they may use
      security: *admin
      responses:
        "200":
          description: The caller.
          content:
            application/json:
              schema:
                type: object
                properties:
                  name: {type: string, description: The actor in the audit log.}
                  role: {enum: [admin, viewer, team_admin]}
                  teams: {type: array, items: {type: string}, description: Those that it manages as a team_admin.}
                  expires_at: {type: string, format: date-time, description: The end of a session. A key has none.}
                  routes: {type: array, items: {type: string}, description: "Such as GET /admin/keys/{name}."}
        default: *error

  /auth/status:
    get:
      operationId: getSignInStatus
      tags: [Admin]
      summary: Say whether there is single sign-on, and whether the cookie is a session's
      security: []
      responses:
        "200":
          description: What the console shows first.
          content: {application/json: {schema: {type: object, properties: {sso: {type: boolean}, signed_in: {type: boolean}}}}}
  /auth/login:
    get:
      operationId: beginSignIn
      tags: [Admin]
      summary: Send a browser to the issuer
      security: []
      parameters: [{name: view, in: query, description: The console's view to come back to., schema: {type: string}}]
      responses:
        "302": {description: To the issuer.}
        default: &notSignedIn {description: A page that gives the cause., content: {text/html: {schema: {type: string}}}}
  /auth/callback:
    get:
      operationId: finishSignIn
      tags: [Admin]
      summary: Take the issuer's answer, and start a session
      security: []
      parameters:
        - {name: state, in: query, required: true, schema: {type: string}}
        - {name: code, in: query, schema: {type: string}}
      responses:
        "302": {description: To the console.}
        default: *notSignedIn
  /auth/logout:
    post:
      operationId: signOut
      tags: [Admin]
      summary: End the session on every replica
      security: [{session: []}, {}]
      responses:
        "200": {description: There is no session now., content: {application/json: {schema: {type: object, properties: {status: {const: ok}}}}}}
        default: *error

  /admin/reload:
    post:
      operationId: reload
      tags: [Operations]
      summary: Read the configuration again. A bad file is a 400 and changes nothing
      security: *admin
      responses: &ok
        "200": {description: All is well., content: {application/json: {schema: {type: object, properties: {status: {const: ok}}}}}}
        default: *error
  /admin/profile/{name}:
    get:
      operationId: getProfile
      tags: [Operations]
      summary: Take a Go profile
      security: *admin
      parameters:
        - {name: name, in: path, required: true, schema: {type: string, examples: [cpu, heap, allocs, goroutine]}}
        - {name: seconds, in: query, description: How long to sample. For cpu the default is 30., schema: {type: integer}}
      responses:
        "200": {description: A file for go tool pprof., content: {application/octet-stream: {}}}
        "401": *error
  /metrics:
    get:
      operationId: getMetrics
      tags: [Operations]
      summary: Prometheus metrics
      security: *admin
      responses:
        "200": {description: The metrics., content: {text/plain: {}}}
        "401": *error
  /healthz:
    get:
      operationId: checkHealth
      tags: [Operations]
      summary: Succeed while the process runs
      security: []
      responses: *ok
  /health:
    get:
      operationId: checkLiteLLMHealth
      tags: [Operations]
      summary: LiteLLM's path, answered as /readyz is
      security: []
      responses: *ok
  /health/readiness:
    get:
      operationId: checkLiteLLMReadiness
      tags: [Operations]
      summary: LiteLLM's name for /readyz
      security: []
      responses: *ok
  /health/liveness:
    get:
      operationId: checkLiteLLMLiveness
      tags: [Operations]
      summary: LiteLLM's name for /healthz
      security: []
      responses:
        "200": {description: The process runs., content: {application/json: {schema: {type: string}}}}
  /health/liveliness:
    get:
      operationId: checkLiteLLMLiveliness
      tags: [Operations]
      summary: LiteLLM's older name for /healthz
      security: []
      responses:
        "200": {description: The process runs., content: {application/json: {schema: {type: string}}}}
  /readyz:
    get:
      operationId: checkReadiness
      tags: [Operations]
      summary: Succeed while the gateway takes model calls, and otherwise say why not in a 503
      security: []
      responses: *ok

components:
  securitySchemes:
    clientKey: {type: http, scheme: bearer, description: "A key, or a JWT from a trusted issuer."}
    clientKeyHeader: {type: apiKey, in: header, name: x-api-key}
    googleKeyHeader: {type: apiKey, in: header, name: x-goog-api-key}
    googleKeyQuery: {type: apiKey, in: query, name: key}
    adminKey: {type: http, scheme: bearer, description: "admin_key, or a key in admins. A role that may not use a route gets 403."}
    session: {type: apiKey, in: cookie, name: __Host-drover_session, description: The console's. On loopback its name is drover_session.}

  parameters:
    UserHeader: {name: x-gateway-user, in: header, description: The end user., schema: {type: string, maxLength: 256}}

  requestBodies:
    ModelCall:
      required: true
      description: A request as the API's maker defines it.
      content:
        application/json:
          schema:
            type: object
            required: [model]
            additionalProperties: true
            properties:
              model: {type: string, description: "A route, a model or an alias."}
              gateway: {$ref: "#/components/schemas/Options"}
    Upload:
      required: true
      description: A form as OpenAI defines it, of at most 32 MiB.
      content:
        multipart/form-data:
          schema: {type: object, additionalProperties: true, properties: {model: {type: string}}}
    ToolCall:
      content: {application/json: {schema: {$ref: "#/components/schemas/ToolCall"}}}

  responses:
    ModelReply:
      description: A reply as the API's maker defines it.
      headers:
        x-request-id: {description: The ledger's id., schema: {type: string}}
        x-gateway-model: {schema: {type: string}}
        x-gateway-provider: {schema: {type: string}}
        x-gateway-tier: {schema: {type: string}}
        x-gateway-attempts: {schema: {type: integer}}
        x-gateway-adjusted: {description: Every change made to the request or the reply., schema: {type: string}}
        x-gateway-cache: {schema: {enum: [hit, miss, bypass]}}
        x-gateway-cost-usd: {description: Only on a whole reply., schema: {type: number}}
      content:
        application/json:
          schema:
            type: object
            additionalProperties: true
            properties:
              usage: {type: object, additionalProperties: true, properties: {cost: {$ref: "#/components/schemas/Cost"}}}
              gateway: {$ref: "#/components/schemas/Report"}
        text/event-stream: {}
    Key:
      description: The key. Only its creation and rotation show the secret.
      headers: &etag {ETag: {description: For If-Match., schema: {type: string}}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Key"}}}
    Team:
      description: The team.
      headers: *etag
      content: {application/json: {schema: {$ref: "#/components/schemas/Team"}}}
    Error:
      description: An error, in Anthropic's shape on the Messages routes and OpenAI's elsewhere.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            additionalProperties: true
            properties:
              error:
                type: object
                required: [message, type]
                properties:
                  message: {type: string}
                  type: {type: string}
                  code: {type: [string, "null"]}
                  param: {type: [string, "null"], description: The field at fault.}

  schemas:
    Cost: {type: [number, "null"], description: "USD, or null where a price is unknown."}

    Options:
      type: object
      description: The gateway's own options, which never go upstream.
      additionalProperties: false
      properties:
        prompt: {type: string, description: "A configured prompt, sent first as a system message."}
        variables: {type: object, description: The prompt's variables.}
        tools: {type: array, items: {type: string}, description: Gateway-run tools and MCP servers to offer.}
        trace: {type: boolean, description: Return the steps.}

    Report:
      type: object
      description: Sent with a trace, or when a stream's headers are out of date by its end.
      properties:
        model: {type: string}
        provider: {type: string}
        attempts: {type: integer}
        tier: {type: string}
        adjusted: {type: string}
        cache: {type: string}
        cost_usd: {$ref: "#/components/schemas/Cost"}
        steps: {type: array, items: {$ref: "#/components/schemas/Step"}}

    Model:
      type: object
      properties:
        id: {type: string}
        object: {const: model}
        type: {const: model}
        owned_by: {type: string, description: "The provider, or gateway for a route."}
        display_name: {type: string}
        created: {type: integer}
        created_at: {type: string, format: date-time}
        context_window: {type: integer}

    Explanation:
      type: object
      properties:
        model: {type: string}
        provider: {type: string}
        tier: {type: string}
        score: {type: number, description: Higher is harder.}
        reason: {type: string}
        estimated_prompt_tokens: {type: integer}
        estimated_cost_usd: {$ref: "#/components/schemas/Cost"}
        baseline: {type: string}
        baseline_cost_usd: {$ref: "#/components/schemas/Cost"}
        saving_usd: {$ref: "#/components/schemas/Cost"}
        fallbacks: {type: array, items: {type: string}, description: "The other candidates, in order."}

    Feedback:
      type: object
      required: [score]
      properties:
        session_id: {type: string, description: A session id or a reply's x-gateway-session.}
        request_id: {type: string, description: A reply's x-request-id or the id in its body.}
        score: {type: number, minimum: 0, maximum: 1}

    ToolCall:
      type: object
      properties:
        arguments: {type: [object, string], description: "An object, or a string that holds one."}
        user: {type: string, maxLength: 256, description: The end user.}

    ToolStatus:
      type: object
      properties:
        name: {type: string}
        run_by: {enum: [client, http, mcp]}
        server: {type: string, description: Its MCP server.}
        cache: {type: [object, "null"], properties: {ttl_seconds: {type: number}, scope: {enum: [key, shared, user, session]}, verify: {type: number}}}
        matched_by: {type: string, description: The glob that gave it its settings.}
        calls: {type: integer}
        hits: {type: integer}
        misses: {type: integer}
        verified: {type: integer, description: Would-be hits that were compared with the tool's own result.}
        disagreed: {type: integer}
        seconds_saved: {type: number}
        seconds_savable: {type: number, description: What the verified calls that agreed would have saved.}

    Budget:
      type: object
      required: [usd]
      properties:
        usd: {type: number, minimum: 0}
        period: {enum: [day, week, month, total], default: total}

    Key:
      type: object
      required: [name]
      properties:
        name: {type: string}
        key: {type: string, description: "The secret. Without it or key_sha256, the gateway makes one."}
        key_sha256: {type: string, writeOnly: true}
        source: {enum: [api, config], readOnly: true, description: A key of the configuration cannot be changed here.}
        team: {type: string}
        stranded: {const: true, readOnly: true, description: "Present while the gateway lacks the key's team, and the key is refused for that."}
        expires: {type: string, description: "An RFC 3339 time, or the last UTC date on which it works."}
        models: {type: array, items: {type: string}, description: Names or globs. The default is all.}
        tools: {type: array, items: {type: string}, description: Gateway-run tools. The default is none.}
        limits: &entryLimits
          type: object
          properties: {rpm: {type: integer}, tpm: {type: integer}, concurrency: {type: integer}, max_wait: {type: string, examples: [30s]}}
        budget: {$ref: "#/components/schemas/Budget"}
        user_budget: {$ref: "#/components/schemas/Budget"}
        session_budget: {$ref: "#/components/schemas/Budget"}
        policy: {type: object, description: As in the configuration.}
        metadata: {$ref: "#/components/schemas/Metadata"}
        log_bodies: {type: boolean, description: Keep its prompts and replies in the ledger. Only an admin may change it.}

    Team:
      type: object
      required: [name]
      properties:
        name: {type: string}
        source: {enum: [api, config], readOnly: true, description: A team of the configuration cannot be changed here.}
        models: {type: array, items: {type: string}, description: Names or globs that bound its keys. The default is all.}
        tools: {type: array, items: {type: string}, description: Names or globs that bound its keys' gateway-run tools.}
        limits: *entryLimits
        budget: {$ref: "#/components/schemas/Budget"}
        policy: {type: object, description: As in the configuration.}
        metadata: {$ref: "#/components/schemas/Metadata"}

    Metadata: {type: object, maxProperties: 32, additionalProperties: {type: string}}

    AuditEntry:
      type: object
      properties:
        id: {type: integer}
        at: {type: string, format: date-time}
        actor: {type: string}
        action: {type: string, examples: [key.update]}
        target: {type: string}
        before: {type: [object, "null"]}
        after: {type: [object, "null"]}

    LimitState:
      type: object
      description: A limit that is not set is null.
      properties:
        name: {type: string}
        rpm: &limit {type: [integer, "null"]}
        tpm: *limit
        concurrency: *limit
        requests_left: *limit
        tokens_left: *limit
        requests_last_minute: {type: integer}
        in_flight: {type: integer}
        waiting: {type: integer}
        budget:
          type: object
          properties:
            usd: {type: number}
            period: {enum: [day, week, month, total]}
            spent_usd: {type: number}
            reserved_usd: {type: number}
            resets_at: {type: string, format: date-time}
        spend_usd:
          type: [object, "null"]
          description: Only in /v1/usage. It is null while the database cannot be read.
          properties: {day: {type: number}, week: {type: number}, month: {type: number}, total: {type: number}}
        provider: {type: string, description: This and the rest describe a model's deployment.}
        paused_for_ms: {type: number, description: What is left of a provider's Retry-After.}
        health:
          type: array
          description: One for each of the provider's keys. One that is set aside, or has failed three times in a row, is unhealthy until a call succeeds.
          items:
            type: object
            properties:
              healthy: {type: boolean}
              called: {type: boolean, description: False until this replica has made an attempt.}
              failures: {type: integer, description: Failed attempts since the last success.}
              cause: {type: string}
              until: {type: string, format: date-time}
              silent_for_ms: {type: number, description: How long open calls have gone without an answer to any of them.}

    Usage:
      type: object
      additionalProperties: {type: string, description: The value of each name in by.}
      properties:
        key_metadata: {$ref: "#/components/schemas/Metadata"}
        team_metadata: {$ref: "#/components/schemas/Metadata"}
        group: {type: string, description: "The values of by, joined by commas."}
        requests: {type: integer}
        errors: {type: integer}
        estimated_requests: {type: integer}
        unpriced_requests: {type: integer}
        prompt_tokens: {type: integer, description: Includes cached tokens and cache writes.}
        cached_tokens: {type: integer}
        cache_write_tokens: {type: integer}
        completion_tokens: {type: integer, description: Includes reasoning.}
        reasoning_tokens: {type: integer}
        cost_usd: {$ref: "#/components/schemas/Cost"}
        baseline_cost_usd: {$ref: "#/components/schemas/Cost"}
        routing_savings_usd: {type: number}
        prompt_cache_savings_usd: {type: number}
        response_cache_savings_usd: {type: number}
        latency_ms_sum: {type: number}
        first_token_ms_sum: {type: number}
        first_token_requests: {type: integer}
        feedback_count: {type: integer}
        feedback_mean: {type: [number, "null"]}

    Record:
      type: object
      properties:
        id: {type: string}
        time: {type: string, format: date-time}
        key: {type: string}
        team: {type: string}
        user: {type: string}
        tags: {type: array, items: {type: string}}
        api: {enum: [chat, responses, messages, gemini, embeddings, completions, transcriptions, translations, speech, images, image_edits, moderations, rerank, count_tokens]}
        stream: {type: boolean}
        requested: {type: string, description: The name that the client asked for.}
        tier: {type: string}
        prompt: {type: string, description: As name@version.}
        route: {type: string}
        task: {type: string}
        run:
          type: object
          properties:
            id: {type: string}
            session: {type: string}
            started: {type: string, format: date-time}
            task: {type: string}
            assignments: {type: array, items: {$ref: "#/components/schemas/Assignment"}}
        retried: {type: boolean, description: The run's low score sent it to the baseline.}
        reply_id: {type: string, description: The provider's id of the reply.}
        reply_names: {type: array, items: {type: string}, description: Hashes by which a conversation under a session_budget is found again.}
        tool_calls: {type: array, items: {type: string}, description: The tools that the client was asked to call.}
        code: {type: string, description: The error's code.}
        attempts: {type: integer}
        prompt_tokens: {type: integer, description: Includes cached tokens and cache writes.}
        cached_tokens: {type: integer}
        cache_write_tokens: {type: integer}
        completion_tokens: {type: integer, description: Includes reasoning.}
        reasoning_tokens: {type: integer}
        cost_usd: {$ref: "#/components/schemas/Cost"}
        model: {type: string}
        provider: {type: string}
        status: {type: integer, description: An HTTP status. 499 means that the client hung up.}
        long_cache_write_tokens: {type: integer}
        audio_input_tokens: {type: integer}
        image_input_tokens: {type: integer}
        audio_output_tokens: {type: integer}
        image_output_tokens: {type: integer}
        web_searches: {type: integer}
        file_searches: {type: integer}
        code_sessions: {type: integer}
        images: {type: integer}
        audio_ms: {type: integer}
        characters: {type: integer}
        searches: {type: integer}
        region: {type: string, description: A region with its own prices.}
        mode: {type: string, description: A service tier with its own prices.}
        estimated: {type: boolean, description: The gateway had to estimate the tokens or the price.}
        baseline_cost_usd: {$ref: "#/components/schemas/Cost"}
        savings:
          type: object
          properties: {routing_usd: {type: number}, prompt_cache_usd: {type: number}, response_cache_usd: {type: number}}
        latency_ms: {type: number}
        first_token_ms: {type: number}
        message: {type: string, description: "The error that the client was given, up to 512 bytes."}
        remote: {type: string, description: The address of a caller whose key was refused.}
        feedback: {type: number}
        steps: {type: array, items: {$ref: "#/components/schemas/Step"}}
        findings:
          type: array
          description: What guards found, by guard and kind.
          items:
            type: object
            required: [guard, kind, action, count]
            properties:
              guard: {type: string}
              kind: {type: string}
              action: {enum: [mask, block, report]}
              count: {type: integer}
        request_body: {type: string, description: Only under log.bodies.}
        reply_body: {type: string, description: Only under log.bodies.}

    Assignment:
      type: object
      description: A run's place in one route.
      properties:
        route: {type: string}
        task: {type: string}
        candidate: {type: string}
        instead_of: {type: string, description: The candidate that was drawn and could not serve the run.}
        probability: {type: number, description: The chance that the draw had.}
        terms:
          type: object
          description: The route's settings at the run's start.
          properties: {baseline: {type: string}, quality: {type: number}, controlled: {type: boolean}}

    Session:
      type: object
      properties: &session
        id: {type: string, description: The session id. A conversation has its run_id.}
        run_id: {type: string}
        key: {type: string}
        task: {type: string}
        started_at: {type: string, format: date-time}
        last_at: {type: string, format: date-time}
        requests: {type: integer}
        cost_usd: {$ref: "#/components/schemas/Cost"}
        models: {type: array, items: {type: string}}
        tools: {type: array, items: {type: string}}
        assignments: {type: array, items: {$ref: "#/components/schemas/Assignment"}}
        retried: {type: boolean, description: A low score sent it to the baseline.}
        score: {type: [number, "null"]}
        judge_score: {type: [number, "null"]}

    SessionWithRecords:
      type: object
      properties:
        <<: *session
        session_budget: {$ref: "#/components/schemas/Budget"}
        records: {type: array, items: {$ref: "#/components/schemas/Record"}}
        next_cursor: {type: string, description: Leads to earlier records.}

    Route:
      type: object
      properties: &route
        name: {type: string}
        strategy: {enum: [tiers, learned, adaptive]}
        baseline: {type: string}
        candidates: {type: array, items: {type: string}}
        quality: {type: number}
        control: {type: number}
        judge: {type: string}

    RouteReport:
      type: object
      properties:
        <<: *route
        tasks: {type: array, description: The busiest first., items: {$ref: "#/components/schemas/TaskReport"}}

    TaskReport:
      type: object
      required: [task, runs, scored, quality_kept, saving, status, scoring, judge_agreement, reason, models, history]
      properties:
        task: {type: string}
        runs: {type: integer}
        scored: {type: integer, description: Runs with feedback or a judge's score.}
        quality_kept: {$ref: "#/components/schemas/Interval"}
        saving: {$ref: "#/components/schemas/Interval"}
        status: {type: string, description: "Why a figure is null, and how the scores were got."}
        scoring: {enum: [none, feedback, checked_judge, unchecked_judge]}
        judge_agreement: {type: [number, "null"], description: How often the judge and the feedback were on the same side of 0.5.}
        reason: {type: string, description: Why new runs are shared out as they are.}
        models: {type: array, description: The baseline first. Shares are of new runs., items: {$ref: "#/components/schemas/ModelReport"}}
        history:
          type: array
          description: Up to 28 periods, the oldest and longest first.
          items:
            type: object
            required: [from, runs, models]
            properties:
              from: {type: string, format: date-time}
              runs: {type: integer}
              models: {type: array, description: In the same order. Shares are of the period's runs., items: {$ref: "#/components/schemas/ModelReport"}}

    Interval:
      type: [object, "null"]
      description: A fraction over all the task's runs, against the control, with its 95% interval.
      required: [estimate, low, high]
      properties:
        estimate: {type: number}
        low: {type: number}
        high: {type: number}

    ModelReport:
      type: object
      required: [model, share, runs, scored, score, cost_per_run_usd, retried, stand_ins, unpriced]
      properties:
        model: {type: string, description: A model or a route.}
        share: {type: number}
        runs: {type: integer}
        scored: {type: integer}
        score: {type: [number, "null"]}
        cost_per_run_usd: {type: [number, "null"], description: The mean of the priced runs.}
        retried: {type: integer, description: Runs that a low score sent on to the baseline.}
        stand_ins: {type: integer, description: "Runs that it could not serve, and the baseline did."}
        unpriced: {type: integer}

    Step:
      type: object
      required: [type, start_ms, duration_ms]
      properties:
        type: {enum: [route, wait, skip, retry, model, tool, cache_hit, invalid, repair, summary, guard]}
        start_ms: {type: number, description: From the request's arrival.}
        duration_ms: {type: number}
        detail: {type: string, description: "A route's reason, the cause of a wait or a skip, or a failure's message."}
        prompt_tokens: {type: integer, description: Includes cached tokens and cache writes.}
        cached_tokens: {type: integer}
        cache_write_tokens: {type: integer}
        completion_tokens: {type: integer, description: Includes reasoning.}
        reasoning_tokens: {type: integer}
        cost_usd: {$ref: "#/components/schemas/Cost"}
        model: {type: string}
        provider: {type: string}
        status: {type: integer, description: An HTTP status. 499 means that the client hung up.}
        long_cache_write_tokens: {type: integer}
        audio_input_tokens: {type: integer}
        image_input_tokens: {type: integer}
        audio_output_tokens: {type: integer}
        image_output_tokens: {type: integer}
        web_searches: {type: integer}
        file_searches: {type: integer}
        code_sessions: {type: integer}
        images: {type: integer}
        audio_ms: {type: integer}
        characters: {type: integer}
        searches: {type: integer}
        region: {type: string, description: A region with its own prices.}
        mode: {type: string, description: A service tier with its own prices.}
        estimated: {type: boolean, description: The gateway had to estimate the tokens or the price.}
        upstream_model: {type: string}
        upstream_request_id: {type: string, description: The provider's id of this attempt.}
        tool: {type: string}
        arguments: {type: string, description: "In a trace, and in the ledger only under log.bodies."}
        result: {type: string, description: Likewise.}
