// Speech, subtitles, and an image that is made and then edited, through one OpenAI client.
import OpenAI, { toFile } from "openai";

const client = new OpenAI();

const speech = await client.audio.speech.create({ model: "tts-1", voice: "alloy", input: "Good morning." });
const file = await toFile(speech, "morning.mp3");
const subtitles = await client.audio.transcriptions.create({ model: "whisper-1", file, response_format: "srt" });
console.log(subtitles.trim());

const drawn = await client.images.generate({ model: "gpt-image-1", prompt: "A sunrise" });
const image = await toFile(Buffer.from(drawn.data?.[0]?.b64_json ?? "", "base64"), "sunrise.png", { type: "image/png" });
const edit = await client.images.edit({ model: "gpt-image-1", prompt: "Add a boat", image: [image], stream: true });
for await (const event of edit) {
  console.log(event.type);
}
