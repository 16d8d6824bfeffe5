"""An agent that tests its own work, and reports the result so that its route can learn."""

import re
import sys
import uuid
from dataclasses import dataclass
from itertools import cycle, islice

import openai
from openai.types.chat import ChatCompletionMessageParam

ATTEMPTS = 2


@dataclass
class Job:
    name: str
    matches: list[str]
    rejects: list[str]


JOBS = [
    Job("a 24-hour time, HH:MM", ["00:00", "23:59"], ["24:00", "12:60", "9:30"]),
    Job("a CSS hex colour of 3 or 6 digits", ["#fff", "#A0b1C2"], ["fff", "#ffff", "#ggg"]),
    Job("a whole number without leading zeros", ["0", "-7", "120"], ["007", "1.5", ""]),
    Job("a binary multiple of three", ["0", "11", "1001", "10101"], ["1", "10", "1011"]),
]

client = openai.OpenAI()


def run_tests(job: Job, pattern: str) -> list[str]:
    """Returns the failures."""
    try:
        regex = re.compile(pattern)
    except re.error as error:
        return [f"It does not compile: {error}."]
    missed = [f"It must match {text!r}." for text in job.matches if not regex.fullmatch(text)]
    return missed + [f"It must reject {text!r}." for text in job.rejects if regex.fullmatch(text)]


def work_on(job: Job) -> list[str]:
    """Returns what came of each attempt. They share a session id, which makes them one run."""
    session = str(uuid.uuid4())
    headers = {"x-session-id": session, "x-gateway-task": "regex"}
    messages: list[ChatCompletionMessageParam] = [
        {"role": "system", "content": "Reply with one Python regular expression, and no more."},
        {"role": "user", "content": f"Match {job.name}."},
    ]
    attempts = []
    for _ in range(ATTEMPTS):
        reply = client.chat.completions.with_raw_response.create(
            model="auto", messages=messages, extra_headers=headers
        )
        pattern = reply.parse().choices[0].message.content or ""
        failures = run_tests(job, pattern.strip("` \n"))

        # Report successes too. After a failure, the run's next request goes to the baseline.
        score = 0 if failures else 1
        client.post("/feedback", body={"session_id": session, "score": score}, cast_to=object)

        attempts.append(f"{reply.headers['x-gateway-model']} {'failed' if failures else 'passed'}")
        if not failures:
            break
        messages.append({"role": "assistant", "content": pattern})
        messages.append({"role": "user", "content": " ".join(failures)})
    return attempts


runs = int(sys.argv[1]) if len(sys.argv) > 1 else len(JOBS)
for job in islice(cycle(JOBS), runs):
    print(f"{job.name}: {', '.join(work_on(job))}", flush=True)
