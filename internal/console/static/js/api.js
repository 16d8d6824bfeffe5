// Calls the gateway. Keys stay in sessionStorage, so they go when the tab closes.

/** @typedef {{method?: string, body?: unknown, signal?: AbortSignal, key?: string, headers?: Record<string, string>}} Options */

/** An error reply of the gateway. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {string} name */
const storedKey = (name) => ({
  get: () => sessionStorage.getItem(name) ?? "",
  set: (/** @type {string} */ key) => sessionStorage.setItem(name, key),
});

export const adminKey = storedKey("admin-key");
export const clientKey = storedKey("client-key");

/** Forgets both keys, and with the page all that they showed. */
function forget() {
  sessionStorage.clear();
  location.reload();
}

/** @type {Me | undefined} */
let me;

/** Ends the session on every replica, if there is one, and forgets the keys. */
export async function signOut() {
  if (me?.expires_at) await send("/auth/logout", { method: "POST" });
  forget();
}

/**
 * Learns who is signed in: the owner of this key, or else of the stored key or the session.
 * @param {string} [key]
 */
export async function identify(key) {
  me = /** @type {Me} */ (await call("/admin/me", { key }));
  return me;
}

/**
 * Says whether the role may use a route, named as in "PATCH /admin/keys/{name}", so that a view can leave out what it may not.
 * @param {string} route
 */
export const may = (route) => me?.routes.includes(route) ?? false;

/**
 * Says whether the keys of a team, or of none, may be changed.
 * @param {string} [team]
 */
export const manages = (team = "") => me?.role === "admin" || (me?.teams.includes(team) ?? false);

/** @type {(text: string) => unknown} */
export const parse = JSON.parse;

/**
 * Sends a request, with the admin key on admin routes and the client key on others. Without an admin key, the session's cookie counts.
 * @param {string} path
 * @param {Options} [options]
 */
export async function send(path, { method, body, signal, key, headers } = {}) {
  const stored = path.startsWith("/admin/") ? adminKey : clientKey;
  const request = new Request(path, {
    method: method ?? (body ? "POST" : "GET"),
    headers: { Authorization: `Bearer ${key ?? stored.get()}`, "Content-Type": "application/json", ...headers },
    body: JSON.stringify(body),
    signal,
  });
  const reply = await fetch(request).catch(() => {
    signal?.throwIfAborted();
    throw new Error("The gateway does not answer. Check that it is running.");
  });
  if (reply.ok) return reply;
  if (reply.status === 401 && key === undefined && stored === adminKey) forget();
  // A proxy in front of the gateway may answer with a page of its own.
  const isJSON = reply.headers.get("Content-Type")?.includes("json");
  const { error } = /** @type {Chunk} */ (isJSON ? parse(await reply.text()) : {});
  throw new Refusal(reply.status, error?.message ?? `The reply had status ${reply.status}.`);
}

/**
 * @template T
 * @param {string} path
 * @param {Options} [options]
 * @returns {Promise<T>}
 */
export async function call(path, options) {
  const reply = await send(path, options);
  return /** @type {T} */ (parse(await reply.text()));
}

/** @type {(path: string, query: Record<string, string>) => string} */
export const withQuery = (path, query) => [path, new URLSearchParams(query).toString()].filter(Boolean).join("?");

/** @type {(query: Record<string, string>) => Promise<Usage[]>} */
export const report = async (query) => /** @type {List<Usage>} */ (await call(withQuery("/admin/usage", query))).data;

/** @type {() => Promise<Outline>} */
export const readOutline = () => call("/admin/outline");

/** @type {() => Promise<Limits>} */
export const readLimits = () => call("/admin/limits");

/**
 * Yields the chunks of a Chat Completions stream. The gateway puts each on one line.
 * @param {Response} reply
 */
export async function* chunks(reply) {
  const reader = /** @type {ReadableStream<BufferSource>} */ (reply.body).pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) {
      if (line === "data: [DONE]") return;
      if (!line.startsWith("data: ")) continue;
      const chunk = /** @type {Chunk} */ (parse(line.slice("data: ".length)));
      if (chunk.error) throw new Error(chunk.error.message);
      yield chunk;
    }
  }
  throw new Error("The stream ended before the reply did.");
}
