// The playground's conversation: its history, and the forms that add to it.
import { send } from "../api.js";
import { div, fill, h } from "../dom.js";
import { button, field, form, submit } from "../forms.js";
import { card, empty, muted, note } from "../widgets.js";
import { showReply } from "./reply.js";
import { routeCard } from "./routecard.js";

/** How near the page's end, in pixels, a reader must be for it to follow a growing reply. */
const followWithin = 200;

/** @param {(messages: Message[]) => unknown} compose Turns a history into a request. */
export function conversation(compose) {
  /** @type {Message[]} */
  const history = [];
  const route = routeCard();
  const transcript = div("stack transcript", empty("Try the gateway", "Ask something easy, then something hard, and watch the route change. Add a tool to see the model call it."));
  transcript.role = "log";
  const input = h("textarea", { name: "message", rows: 2, required: true, "aria-label": "Message", placeholder: "Write a message. Enter sends it." });
  let stopper = new AbortController();
  const abort = () => stopper.abort(new Error("Stopped. Nothing was added to the conversation."));
  const stop = button("Stop", abort, "stop");
  stop.hidden = true;
  const composer = form(say, input, submit("Send"));
  const answers = div("answers");
  // It sticks to the bottom of the window, and with it Stop and the forms' errors.
  const controls = div("stack composer", stop, answers, composer);
  const element = card("", transcript, controls);
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    composer.requestSubmit();
  });

  /** How far the conversation's end lies below the window's. */
  const overhang = () => element.getBoundingClientRect().bottom - innerHeight;
  const showEnd = () => scrollBy(0, Math.max(0, overhang()));
  let height = 0;
  new ResizeObserver(() => {
    const grown = element.offsetHeight - height;
    height = element.offsetHeight;
    if (!stop.hidden && overhang() - grown < followWithin) showEnd();
  }).observe(element);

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
    const body = compose([...history, ...messages]);
    const turn = div("turn stack", muted("Waiting for the model…"));
    transcript.append(...shown, turn);
    stopper = new AbortController();
    const { signal } = stopper;
    stop.hidden = false;
    showEnd();
    try {
      await route.plan(body, signal);
      const { message, served } = await showReply(await send("/v1/chat/completions", { body, signal }), turn);
      route.settle(served);
      if (!message) return;
      history.push(...messages, message);
      composer.hidden = Boolean(message.tool_calls);
      fill(answers, message.tool_calls && answerForm(message.tool_calls));
      (answers.querySelector("textarea") ?? input).focus({ preventScroll: true });
    } catch (error) {
      route.settle(undefined);
      if (turn.querySelector(".said:not(:empty), .call")) turn.append(h("p", { class: "notice warn" }, "The reply broke off here, and is not part of the conversation."));
      else for (const unanswered of [...shown, turn]) unanswered.remove();
      signal.throwIfAborted();
      throw error;
    } finally {
      stop.hidden = true;
      // By the next frame a form has shown its error, which takes room too.
      if (overhang() < followWithin) requestAnimationFrame(showEnd);
    }
  }

  /** @param {ToolCall[]} calls */
  function answerForm(calls) {
    const fields = calls.map((c, i) => field(`Result of ${c.function.name}`, h("textarea", { name: `result-${i}`, class: "code", rows: 2, required: true })));
    return form(async (values) => {
      const results = calls.map((c, i) => ({ role: "tool", tool_call_id: c.id, content: values(`result-${i}`) }));
      answers.hidden = true;
      await exchange(results, ...results.map((r, i) => h("pre", {}, note(`Result of ${calls[i].function.name}`), r.content)))
        .finally(() => (answers.hidden = false));
      answers.querySelector("textarea")?.focus({ preventScroll: true });
    }, div("stack results", fields), submit("Send results"));
  }

  return { element, route: route.element, abort };
}
