// The gateway's replies, as far as the console reads them.

/** Dollars, or null where the price is unknown. */
type Cost = number | null;

interface List<T> {
  data: T[];
  next_cursor?: string;
  prev_cursor?: string;
}

interface Me {
  name: string;
  role: "admin" | "viewer" | "team_admin";
  teams: string[];
  expires_at?: string;
  routes: string[];
}

interface Outline {
  teams: string[];
  prompts: { name: string; version: string }[];
  needs_client_key: boolean;
  prices: { date: string; age_days: number; unpriced: string[] };
}

interface Usage {
  group: string;
  model?: string;
  route?: string;
  prompt?: string;
  day?: string;
  requests: number;
  errors: number;
  prompt_tokens: number;
  completion_tokens: number;
  cost_usd: Cost;
  baseline_cost_usd: Cost;
  unpriced_requests: number;
  routing_savings_usd: number;
  prompt_cache_savings_usd: number;
  response_cache_savings_usd: number;
  latency_ms_sum: number;
  first_token_ms_sum: number;
  first_token_requests: number;
  feedback_count: number;
  feedback_mean: number | null;
}

interface Budget {
  usd: number;
  period: string;
}

interface BudgetState extends Budget {
  spent_usd: number;
  reserved_usd: number;
  resets_at?: string;
}

interface LimitState {
  name: string;
  rpm: number | null;
  tpm: number | null;
  concurrency: number | null;
  requests_last_minute: number;
  requests_left: number | null;
  tokens_left: number | null;
  in_flight: number;
  waiting: number;
  budget?: BudgetState;
  provider?: string;
  paused_for_ms?: number;
  health?: { healthy: boolean; called: boolean; failures: number; cause?: string; until?: string; silent_for_ms?: number }[];
}

type Limits = Record<"models" | "keys" | "teams", LimitState[]> & { gateway?: LimitState; providers: LimitState[] | null };

type Extras = Partial<Record<
  | "audio_input_tokens" | "image_input_tokens" | "audio_output_tokens" | "image_output_tokens"
  | "web_searches" | "file_searches" | "code_sessions" | "images" | "audio_ms" | "characters" | "searches", number>>;

interface Step extends Extras {
  upstream_model?: string;
  upstream_request_id?: string;
  mode?: string;
  region?: string;
  type: string;
  start_ms: number;
  duration_ms: number;
  model?: string;
  provider?: string;
  tool?: string;
  status?: number;
  detail?: string;
  prompt_tokens?: number;
  completion_tokens?: number;
  cost_usd?: Cost;
  arguments?: string;
  result?: string;
}

interface LedgerRecord extends Extras {
  id: string;
  time: string;
  key: string;
  team?: string;
  user?: string;
  tags?: string[];
  api: string;
  stream: boolean;
  requested: string;
  model: string;
  provider?: string;
  tier?: string;
  prompt?: string;
  status: number;
  code?: string;
  message?: string;
  remote?: string;
  route?: string;
  attempts: number;
  prompt_tokens: number;
  cached_tokens: number;
  completion_tokens: number;
  reasoning_tokens: number;
  estimated: boolean;
  cost_usd: Cost;
  baseline_cost_usd: Cost;
  latency_ms: number;
  first_token_ms?: number;
  feedback?: number;
  task?: string;
  run?: { id: string; session: string };
  tool_calls?: string[];
  steps: Step[];
  findings?: { guard: string; kind: string; action: string; count: number }[];
  request_body?: string;
  reply_body?: string;
}

interface Assignment {
  route: string;
  task: string;
  candidate: string;
  probability: number;
}

interface Run {
  id: string;
  run_id: string;
  key: string;
  task: string;
  started_at: string;
  last_at: string;
  requests: number;
  cost_usd: Cost;
  models: string[];
  tools: string[];
  assignments: Assignment[];
  retried: boolean;
  score: number | null;
  judge_score: number | null;
}

interface Route {
  name: string;
  strategy: "tiers" | "learned" | "adaptive";
  baseline: string;
  candidates: string[];
  quality: number;
  control: number;
  judge?: string;
}

interface Interval {
  estimate: number;
  low: number;
  high: number;
}

interface Candidate {
  model: string;
  share: number;
  runs: number;
  scored: number;
  retried: number;
  score: number | null;
  cost_per_run_usd: Cost;
}

interface Task {
  task: string;
  runs: number;
  scored: number;
  quality_kept: Interval | null;
  saving: Interval | null;
  status: string;
  scoring: "none" | "feedback" | "checked_judge" | "unchecked_judge";
  reason: string;
  models: Candidate[];
  history: { from: string; models: Candidate[] }[];
}

/** A key has all of a team's fields too. */
interface Team {
  name: string;
  source: "api" | "config";
  models?: string[];
  tools?: string[];
  limits?: { rpm?: number; tpm?: number; concurrency?: number };
  budget?: Budget;
  policy?: Record<string, unknown>;
  metadata?: Record<string, string>;
}

interface Key extends Team {
  stranded?: true;
  team?: string;
  expires?: string;
  user_budget?: Budget;
  session_budget?: Budget;
  log_bodies?: true;
}

/** A key's or a team's entry, or a merge patch to one. */
interface Changes {
  name?: string;
  [field: string]: unknown;
}

interface AuditEntry {
  at: string;
  actor: string;
  action: string;
  target: string;
  before: unknown;
  after: unknown;
}

interface NewKey extends Key {
  key: string;
}

interface Tool {
  name: string;
  run_by: string;
  server?: string;
  cache: { ttl_seconds: number; scope: string; verify: number } | null;
  matched_by?: string;
  calls: number;
  hits: number;
  misses: number;
  verified: number;
  disagreed: number;
  seconds_saved: number;
  seconds_savable: number;
}

interface Explanation {
  model: string;
  provider: string;
  tier: string;
  score: number;
  reason: string;
  estimated_cost_usd: Cost;
  baseline: string;
  baseline_cost_usd: Cost;
  fallbacks: string[];
}

interface ToolCall {
  id: string;
  type: "function";
  function: { name: string; arguments: string };
}

interface Message {
  role: string;
  content: string;
  tool_calls?: ToolCall[];
  tool_call_id?: string;
}

interface Chunk {
  choices?: {
    finish_reason?: string | null;
    delta?: {
      refusal?: string | null;
      content?: string | null;
      reasoning_content?: string | null;
      tool_calls?: { index: number; id?: string; function?: { name?: string; arguments?: string } }[] | null;
    };
  }[];
  usage?: { prompt_tokens: number; completion_tokens: number; cost?: Cost } | null;
  gateway?: { model: string; provider: string; tier?: string; cost_usd: Cost; adjusted?: string; steps?: Step[] };
  error?: { message: string };
}

/** One showing of a view. Its signal aborts when the user goes elsewhere. */
interface Visit {
  query: URLSearchParams;
  signal: AbortSignal;
}

type Child = Node | string | false | null | undefined | Child[];
