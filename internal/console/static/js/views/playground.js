import { call, clientKey, parse, readOutline, Refusal } from "../api.js";
import { div, fill, h } from "../dom.js";
import { compact, money } from "../format.js";
import { button, field, form, messageOf, named, secretInput, select, submit } from "../forms.js";
import { refresh } from "../navigation.js";
import { badge, card, facts, muted, page } from "../widgets.js";
import { conversation } from "./conversation.js";

const title = "Playground";
const about = "Real requests, limited and billed like any other.";
const exampleTools = [{
  type: "function",
  function: {
    name: "get_weather",
    description: "Get a city's weather.",
    parameters: { type: "object", properties: { city: { type: "string" } }, required: ["city"] },
  },
}];

/** @param {Visit} visit */
export async function playground({ signal }) {
  const outline = await readOutline();
  if (outline.needs_client_key && !clientKey.get()) return askForKey();
  /** @type {List<{id: string}>} */
  let models;
  try {
    models = await call("/v1/models");
  } catch (error) {
    if (error instanceof Refusal && error.status === 401) return askForKey(error.message);
    throw error;
  }
  /** @type {List<{name: string}>} */
  const tools = await call("/v1/tools");
  const { controls, compose } = settings(models.data.map((m) => m.id), tools.data.map((t) => t.name), outline);
  const route = div("stack", muted("Send a message to see which model it goes to, and why."));
  /** @param {Message[]} messages */
  async function prepare(messages) {
    const body = compose(messages);
    fill(route, explain(await call("/v1/route", { body, signal })));
    return body;
  }
  const changeKey = () => {
    clientKey.set("");
    refresh();
  };
  return page(title, about, [outline.needs_client_key && button("Change key", changeKey), button("New conversation", refresh)],
    div("playground", conversation(prepare, signal), div("stack", card("Route", route), card("Settings", controls))));
}

/** @param {string} [problem] */
function askForKey(problem) {
  /** @param {import("../forms.js").Values} values */
  async function check(values) {
    await call("/v1/models", { key: values("client_key") });
    clientKey.set(values("client_key"));
    refresh();
  }
  const hint = ["The admin key cannot call models. Use an app's key, or ", h("a", { href: "#/keys" }, "create one"), "."];
  return page(title, about, null, card("This gateway needs a client key",
    problem && h("p", { class: "notice warn" }, `The last key was refused: ${problem}`),
    form(check, field("Client key", secretInput("client_key"), hint), submit("Use this key"))));
}

/**
 * Makes the request's controls, and the function that reads them into a request.
 * @param {string[]} models
 * @param {string[]} hostedTools
 * @param {Outline} outline
 */
function settings(models, hostedTools, outline) {
  const model = models.length ? select("model", named(models)) : h("input", { name: "model", placeholder: "provider/model" });
  const system = h("textarea", { name: "system", rows: 2 });
  const prompt = select("prompt", [["", "None"], ...named(outline.prompts.map((p) => p.name))]);
  const variables = h("textarea", { name: "variables", class: "code", rows: 2, placeholder: "{}" });
  const tools = h("textarea", { name: "tools", class: "code", rows: 4, placeholder: "[]", spellcheck: "false" });
  const hosted = hostedTools.map((value) => h("input", { type: "checkbox", value }));
  const controls = [
    field("Model or route", model),
    field("System message", system),
    outline.prompts.length > 0 && [field("Prompt", prompt), field("Variables", variables)],
    field("Your tools", tools, "A JSON list of functions. You answer their calls."),
    button("Use an example tool", () => (tools.value = JSON.stringify(exampleTools, null, 1))),
    hosted.map((box) => h("label", { class: "row" }, box, box.value, muted("run by the gateway"))),
  ];
  /** @param {Message[]} messages */
  const compose = (messages) => ({
    model: model.value,
    messages: system.value ? [{ role: "system", content: system.value }, ...messages] : messages,
    tools: readJSON("Your tools", tools.value),
    stream: true,
    stream_options: { include_usage: true },
    gateway: {
      trace: true,
      tools: hosted.filter((box) => box.checked).map((box) => box.value),
      ...(prompt.value && { prompt: prompt.value, variables: readJSON("Variables", variables.value) }),
    },
  });
  return { controls, compose };
}

/** @type {(label: string, text: string) => unknown} */
function readJSON(label, text) {
  try {
    return text.trim() ? parse(text) : undefined;
  } catch (cause) {
    throw new Error(`“${label}” is not JSON: ${messageOf(cause)}`, { cause });
  }
}

/** @param {Explanation} e */
const explain = (e) => [
  div("", div("row", h("b", {}, e.model), e.tier && badge(e.tier, "good")), muted(e.reason)),
  facts([
    ["Provider", e.provider],
    ["Score", e.tier && compact(e.score)],
    ["Estimated cost", money(e.estimated_cost_usd)],
    [`On ${e.baseline}`, e.baseline !== e.model && money(e.baseline_cost_usd)],
    ["Fallbacks", e.fallbacks.join(", ")],
  ]),
];
