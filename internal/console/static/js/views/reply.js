// One reply in the playground: its stream, how it ended, and its receipt.
import { call, chunks } from "../api.js";
import { div, fill, h } from "../dom.js";
import { count, money } from "../format.js";
import { alertBox, button, guarded } from "../forms.js";
import { linkTo } from "../navigation.js";
import { timeline } from "../timeline.js";
import { muted, note } from "../widgets.js";

const cutOff = new Map([
  ["length", "The reply was cut off at its limit of tokens."],
  ["content_filter", "The provider's content filter stopped the reply."],
]);

/**
 * Shows a reply in its turn as it arrives. Its message is absent if a conversation cannot go on from it.
 * @param {Response} reply
 * @param {HTMLElement} turn
 * @returns {Promise<{message?: Message, served: Chunk["gateway"]}>}
 */
export async function showReply(reply, turn) {
  const [thinking, text, refusal, shownCalls] = [div("said muted"), div("said"), div("said"), div("stack")];
  fill(turn, thinking, text, refusal, shownCalls);
  /** @type {ToolCall[]} */
  const calls = [];
  /** @type {Chunk} */
  let ending = {};
  let finish = "";
  for await (const chunk of chunks(reply)) {
    ending = { usage: chunk.usage ?? ending.usage, gateway: chunk.gateway ?? ending.gateway };
    const { delta = {}, finish_reason: reason } = chunk.choices?.at(0) ?? {};
    finish = reason ?? finish;
    if (delta.reasoning_content) thinking.append(delta.reasoning_content);
    if (delta.content) text.append(delta.content);
    if (delta.refusal) refusal.append(delta.refusal);
    for (const part of delta.tool_calls ?? []) {
      const c = (calls[part.index] = calls.at(part.index) ?? { id: part.id ?? "", type: "function", function: { name: "", arguments: "" } });
      c.function.name += part.function?.name ?? "";
      c.function.arguments += part.function?.arguments ?? "";
      fill(shownCalls, calls.map(({ function: f }) => div("call stack series-3", h("b", {}, `Calls ${f.name}`), h("pre", {}, f.arguments))));
    }
  }

  const content = text.textContent + refusal.textContent;
  // A call that was cut off has broken arguments.
  const wholeCalls = calls.length > 0 && !cutOff.has(finish) ? calls : undefined;
  const message = content || wholeCalls ? { role: "assistant", content, tool_calls: wholeCalls } : undefined;
  const remark = refusal.textContent ? "The model refused." : cutOff.get(finish) ?? (!message && "The model's reply was empty.");
  if (remark) turn.append(h("p", { class: "notice warn" }, remark, !message && " Nothing was added to the conversation."));
  turn.append(receipt(reply.headers, ending));
  return { message, served: ending.gateway };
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
