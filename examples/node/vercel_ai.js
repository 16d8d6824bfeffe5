// Vercel's AI SDK: a tool loop, and then a streamed, structured answer in the same conversation.
// It speaks the Responses API, and refers to earlier replies by their items' ids.

import { openai } from "@ai-sdk/openai";
import { generateText, Output, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const model = openai("auto");
const getWeather = tool({
  description: "Get the weather.",
  inputSchema: z.object({ city: z.string() }),
  execute: ({ city }) => `Sunny in ${city}.`,
});

/** @type {import("ai").ModelMessage[]} */
const messages = [{ role: "user", content: "What is the weather in Paris and Zürich?" }];
const report = await generateText({ model, messages, tools: { get_weather: getWeather }, stopWhen: stepCountIs(5) });
console.log(report.text);

const advice = streamText({
  model,
  messages: [...messages, ...report.response.messages, { role: "user", content: "Do I need an umbrella?" }],
  output: Output.object({ schema: z.object({ summary: z.string(), umbrella: z.boolean() }) }),
});
console.log(JSON.stringify(await advice.output));
