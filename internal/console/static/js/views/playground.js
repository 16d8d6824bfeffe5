import { call, clientKey, parse, readOutline, Refusal } from "../api.js";
import { div, h } from "../dom.js";
import { button, field, form, messageOf, named, secretInput, select, submit } from "../forms.js";
import { refresh } from "../navigation.js";
import { card, muted, page } from "../widgets.js";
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

/**
 * The conversation outlives a visit to another page. It is composed with the settings that were shown last.
 * @type {ReturnType<typeof conversation> | undefined}
 */
let current;
/** @type {(messages: Message[]) => unknown} */
let compose;

export async function playground() {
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
  const { controls, read } = settings(models.data.map((m) => m.id), tools.data.map((t) => t.name), outline);
  compose = read;
  current ??= conversation((messages) => compose(messages));
  const startAfresh = () => {
    current?.abort();
    current = undefined;
    refresh();
  };
  const changeKey = () => {
    clientKey.set("");
    startAfresh();
  };
  return page(title, about, [outline.needs_client_key && button("Change key", changeKey), button("New conversation", startAfresh)],
    div("playground", current.element, div("stack", current.route, card("Settings", controls))));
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
  const model = h("input", { name: "model", list: "models", value: models.at(0), placeholder: "provider/model", autocomplete: "off" });
  const system = h("textarea", { name: "system", rows: 2 });
  const prompt = select("prompt", [["", "None"], ...named(outline.prompts.map((p) => p.name))]);
  const variables = h("textarea", { name: "variables", class: "code", rows: 2, placeholder: "{}" });
  const tools = h("textarea", { name: "tools", class: "code", rows: 4, placeholder: "[]", spellcheck: "false" });
  const hosted = hostedTools.map((value) => h("input", { type: "checkbox", name: `hosted-${value}`, value }));
  const save = keepInTab([model, system, prompt, variables, tools, ...hosted]);
  const controls = [
    field("Model or route", model, "Clear it to see the list, or type any provider/model."),
    h("datalist", { id: "models" }, models.map((value) => h("option", { value }))),
    field("System message", system),
    outline.prompts.length > 0 && [field("Prompt", prompt), field("Variables", variables)],
    field("Your tools", tools, "A JSON list of functions. You answer their calls."),
    button("Use an example tool", () => {
      tools.value = JSON.stringify(exampleTools, null, 1);
      save();
    }),
    hosted.map((box) => h("label", { class: "row" }, box, box.value, muted("run by the gateway"))),
  ];
  /** @param {Message[]} messages */
  const read = (messages) => ({
    model: model.value.trim(),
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
  return { controls, read };
}

/**
 * Gives the controls the values that they last had in this tab. It returns what saves them, as each edit does.
 * @param {(HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement)[]} controls
 */
function keepInTab(controls) {
  const isBox = (/** @type {Element} */ c) => c instanceof HTMLInputElement && c.type === "checkbox";
  const save = () => {
    for (const c of controls) sessionStorage.setItem(`playground-${c.name}`, isBox(c) ? String(c.matches(":checked")) : c.value);
  };
  for (const c of controls) {
    const kept = sessionStorage.getItem(`playground-${c.name}`);
    if (isBox(c)) c.toggleAttribute("checked", kept === "true");
    else if (kept !== null) c.value = kept;
    c.addEventListener("input", save);
  }
  return save;
}

/** @type {(label: string, text: string) => unknown} */
function readJSON(label, text) {
  try {
    return text.trim() ? parse(text) : undefined;
  } catch (cause) {
    throw new Error(`“${label}” is not JSON: ${messageOf(cause)}`, { cause });
  }
}
