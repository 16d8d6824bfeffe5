"""Speech, transcription, images, moderation and code completion through one OpenAI client."""

from openai import OpenAI

client = OpenAI()

speech = client.audio.speech.create(model="tts-1", voice="alloy", input="Good morning.")
recording = ("morning.mp3", speech.content)
print(client.audio.transcriptions.create(model="whisper-1", file=recording).text)
print(client.audio.translations.create(model="whisper-1", file=recording).text)
for heard in client.audio.transcriptions.create(
    model="gpt-4o-transcribe", file=recording, stream=True
):
    print(heard.type)

for drawn in client.images.generate(
    model="gpt-image-1", prompt="A sunrise", stream=True, partial_images=1
):
    print(drawn.type)

print("flagged:", client.moderations.create(input="Good morning.").results[0].flagged)

chunks = client.completions.create(
    model="gpt-3.5-turbo-instruct", prompt="def add(a, b", suffix=": return a + b", stream=True
)
print("".join(chunk.choices[0].text for chunk in chunks))
