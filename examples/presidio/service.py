"""Presidio as one of Drover's HTTP guards. docs/guards.md has the protocol."""

import argparse
import json
from functools import lru_cache
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock
from typing import TypedDict

from presidio_analyzer import AnalyzerEngine
from presidio_analyzer.nlp_engine import NlpEngineProvider


class Finding(TypedDict):
    text: int
    start: int
    end: int
    kind: str


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--port", type=int, default=5002)
parser.add_argument("--model", default="en_core_web_sm", help="an installed spaCy model")
parser.add_argument("--language", default="en")
parser.add_argument("--entities", nargs="+", default=["PERSON", "LOCATION"])
parser.add_argument("--threshold", type=float, default=0.5)
options = parser.parse_args()

models = [{"lang_code": options.language, "model_name": options.model}]
provider = NlpEngineProvider(nlp_configuration={"nlp_engine_name": "spacy", "models": models})
analyzer = AnalyzerEngine(
    nlp_engine=provider.create_engine(), supported_languages=[options.language]
)
one_at_a_time = Lock()


# An agent sends its whole history with every turn, and only the end of it is new.
@lru_cache(maxsize=4096)
def spans(text: str) -> list[tuple[int, int, str]]:
    with one_at_a_time:
        results = analyzer.analyze(
            text, options.language, entities=options.entities, score_threshold=options.threshold
        )
    return [(result.start, result.end, result.entity_type) for result in results]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        try:
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["texts"]
        except (KeyError, TypeError, ValueError):
            self.send_error(HTTPStatus.BAD_REQUEST, "the body must be a JSON object with texts")
            return
        findings = [
            Finding(text=number, start=start, end=end, kind=kind)
            for number, text in enumerate(texts)
            for start, end, kind in spans(text)
        ]
        answer = json.dumps({"findings": findings}).encode()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)


ThreadingHTTPServer(("127.0.0.1", options.port), Handler).serve_forever()
