// The playground's conversation: its history, its stream and its tool calls.
import { call, chunks, send } from "../api.js";
import { div, fill, h } from "../dom.js";
import { count, money } from "../format.js";
import { alertBox, button, field, form, guarded, submit } from "../forms.js";
import { linkTo } from "../navigation.js";
import { timeline } from "../timeline.js";
import { card, empty, muted, note } from "../widgets.js";

/**
 * @param {(messages: Message[]) => Promise<unknown>} prepare Turns a history into a request.
 * @param {AbortSignal} signal
 */
export function conversation(prepare, signal) {
  /** @type {Message[]} */
  const history = [];
  const transcript = div("stack transcript", empty("Try the gateway", "Ask something easy, then something hard, and watch the route change. Add a tool to see the model call it."));
  transcript.role = "log";
  const input = h("textarea", { name: "message", rows: 2, required: true, "aria-label": "Message", placeholder: "Write a message. Enter sends it." });
  let stopper = new AbortController();
  const stop = button("Stop", () => stopper.abort(new Error("Stopped. Nothing was added to the conversation.")), "stop");
  const composer = form(say, input, submit("Send"));
  stop.hidden = true;
  composer.classList.add("composer");
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    composer.requestSubmit();
  });

  async function say() {
    const content = input.value;
    input.value = "";
    await exchange([{ role: "user", content }], div("turn user said", content)).catch((/** @type {unknown} */ error) => {
      input.value = content + input.value;
      throw error;
    });
  }

  /**
   * Sends new messages. They join the history only with a whole reply, so a failed turn can be sent again.
   * @param {Message[]} messages
   * @param {HTMLElement[]} shown
   */
  async function exchange(messages, ...shown) {
    const body = await prepare([...history, ...messages]);
    const turn = div("turn stack", muted("Waiting for the model…"));
    transcript.append(...shown, turn);
    stopper = new AbortController();
    stop.hidden = false;
    try {
      const reply = await stream(await send("/v1/chat/completions", { body, signal: AbortSignal.any([signal, stopper.signal]) }), turn);
      history.push(...messages, reply);
      composer.hidden = Boolean(reply.tool_calls);
      if (reply.tool_calls) transcript.append(answerForm(reply.tool_calls));
      (reply.tool_calls ? transcript.lastElementChild?.querySelector("textarea") : input)?.focus();
    } catch (error) {
      for (const element of [...shown, turn]) element.remove();
      stopper.signal.throwIfAborted();
      throw error;
    } finally {
      stop.hidden = true;
    }
  }

  /** @param {ToolCall[]} calls */
  function answerForm(calls) {
    const fields = calls.map((c, i) => field(`Result of ${c.function.name}`, h("textarea", { name: `result-${i}`, class: "code", rows: 2, required: true })));
    const element = form(async (values) => {
      const results = calls.map((c, i) => ({ role: "tool", tool_call_id: c.id, content: values(`result-${i}`) }));
      element.hidden = true;
      await exchange(results, ...results.map((r, i) => h("pre", {}, note(`Result of ${calls[i].function.name}`), r.content)))
        .finally(() => (element.hidden = false));
      element.remove();
    }, fields, submit("Send results"));
    return element;
  }

  return card("", transcript, stop, composer);
}

/**
 * Shows a reply in its turn as it arrives.
 * @param {Response} reply
 * @param {HTMLElement} turn
 * @returns {Promise<Message>}
 */
async function stream(reply, turn) {
  const [thinking, text, shownCalls] = [div("said muted"), div("said"), div("stack")];
  fill(turn, thinking, text, shownCalls);
  /** @type {ToolCall[]} */
  const calls = [];
  /** @type {Chunk} */
  let ending = {};
  for await (const chunk of chunks(reply)) {
    ending = { usage: chunk.usage ?? ending.usage, gateway: chunk.gateway ?? ending.gateway };
    const delta = chunk.choices?.at(0)?.delta ?? {};
    if (delta.reasoning_content) thinking.append(delta.reasoning_content);
    if (delta.content) text.append(delta.content);
    for (const part of delta.tool_calls ?? []) {
      const c = (calls[part.index] = calls.at(part.index) ?? { id: part.id ?? "", type: "function", function: { name: "", arguments: "" } });
      c.function.name += part.function?.name ?? "";
      c.function.arguments += part.function?.arguments ?? "";
      fill(shownCalls, calls.map(({ function: f }) => div("call stack series-3", h("b", {}, `Calls ${f.name}`), h("pre", {}, f.arguments))));
    }
  }
  turn.append(receipt(reply.headers, ending));
  return { role: "assistant", content: text.textContent, tool_calls: calls.length ? calls : undefined };
}

/**
 * Says who answered, at what cost and by which steps, and takes a score.
 * @param {Headers} headers
 * @param {Chunk} ending
 */
function receipt(headers, { usage, gateway }) {
  const id = headers.get("x-request-id") ?? "";
  const summary = [
    gateway?.model,
    usage && `${count(usage.prompt_tokens)} in, ${count(usage.completion_tokens)} out`,
    `cost ${money(usage?.cost ?? null)}`,
  ];
  const [scoring, alert] = [div("row"), alertBox()];
  /** @type {(label: string, score: number) => HTMLElement} */
  const scoreButton = (label, score) => button(label, guarded(alert, async () => {
    await call("/v1/feedback", { body: { request_id: id, score } });
    fill(scoring, muted(`Scored ${score}`));
  }), "quiet");
  fill(scoring, scoreButton("Good reply", 1), scoreButton("Bad reply", 0));
  // The stream does not carry the calls that the gateway answered itself.
  const open = gateway?.steps?.some((step) => step.tool);
  return h("details", { open }, h("summary", {}, summary.filter(Boolean).join(" · ")),
    timeline(gateway?.steps ?? []),
    note(gateway?.adjusted && `Adjusted: ${gateway.adjusted}`),
    div("row spread", h("a", { href: linkTo("request", { id }) }, "Open in Requests"), scoring), alert);
}
