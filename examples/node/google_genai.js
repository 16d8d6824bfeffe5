// Google's SDK: a streamed tool loop. Arguments name the models.

import { createPartFromFunctionResponse, GoogleGenAI, Type } from "@google/genai";

const ai = new GoogleGenAI({});
const getWeather = {
  name: "get_weather",
  description: "Get the weather.",
  parameters: { type: Type.OBJECT, properties: { city: { type: Type.STRING } }, required: ["city"] },
};

for (const model of process.argv.length > 2 ? process.argv.slice(2) : ["auto"]) {
  const chat = ai.chats.create({ model, config: { tools: [{ functionDeclarations: [getWeather] }] } });
  /** @type {import("@google/genai").Part[]} */
  let message = [{ text: "What is the weather in Paris and Zürich?" }];
  let text = "";
  while (message.length > 0) {
    const chunks = await chat.sendMessageStream({ message });
    message = [];
    for await (const chunk of chunks) {
      for (const { id, name, args } of chunk.functionCalls ?? []) {
        message.push(createPartFromFunctionResponse(id ?? "", name ?? "", { output: `Sunny in ${String(args?.city)}.` }));
      }
      text += chunk.functionCalls ? "" : (chunk.text ?? "");
    }
  }
  console.log(text);
}
