// A streamed tool round with OpenAI's SDK for Node.

import OpenAI from "openai";

/** @param {string} json The call's arguments. */
function getWeather(json) {
  /** @type {unknown} */
  const place = JSON.parse(json);
  return `Sunny in ${/** @type {{city: string}} */ (place).city}.`;
}

const runner = new OpenAI().chat.completions.runTools({
  model: "auto",
  stream: true,
  messages: [{ role: "user", content: "What is the weather in Paris and Zürich?" }],
  tools: [
    {
      type: "function",
      function: {
        name: "get_weather",
        description: "Get the weather.",
        parameters: { type: "object", properties: { city: { type: "string" } }, required: ["city"] },
        function: getWeather,
      },
    },
  ],
});
console.log(await runner.finalContent());
