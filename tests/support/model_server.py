"""A real HTTP server on loopback, which answers for each model as its script says."""

import json
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


@dataclass
class Reply:
    body: object
    status: int = 200
    is_held: bool = False
    headers: dict = field(default_factory=dict)
    released: threading.Event = field(default_factory=threading.Event)


def chat(content, finish_reason="stop", **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
    return Reply({"choices": [choice]})


def says(verdict, reason="Because."):
    return chat(json.dumps({"reason": reason, "verdict": verdict}))


def error(status, message="", **fields):
    return Reply({"error": {"message": message, **fields}}, status)


def held(reply):
    """It is sent once the test calls `reply.released.set()`."""
    return Reply(reply.body, reply.status, is_held=True)


def classified(**answers):
    """A number is a `noul` answer, and a dictionary the probabilities of a choice."""

    def answer(value):
        if not isinstance(value, dict):
            return {"type": "noul", "noul": value}
        best = max(value, key=value.get)
        return {"type": "choice", "choice": best, "probabilities": value, "confidence": value[best]}

    return Reply({"answers": {name: answer(v) for name, v in answers.items() if v is not None}})


class Received(NamedTuple):
    path: str
    headers: dict
    text: str
    port: int

    @property
    def body(self):
        return json.loads(self.text)

    @property
    def asked(self):
        """The user's turn of a chat request."""
        return self.body["messages"][-1]["content"]


class ModelServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = defaultdict(lambda: [error(404, "no such model")])
        """Each model's replies, of which the last repeats. A function is given the request."""
        self.received = []
        self.holding = []
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()

    def __exit__(self, *_):
        for reply in self.holding:
            reply.released.set()
        self.shutdown()
        self.server_close()

    @property
    def models_asked(self):
        return [request.body["model"] for request in self.received]

    def config(self, *models, auto="", jev=None):
        """`auto` and `jev` are further lines for those tables."""
        return (
            f"[auto]\nmodels = {json.dumps([f'local/{model}' for model in models])}\n{auto}\n"
            + ("" if jev is None else f'[auto.jev]\nmodel = "fast/jev"\n{jev}\n')
            + f'[providers.local]\napi = "openai"\nbase_url = "{self.url}/v1"\n'
            + f'[providers.fast]\napi = "jev"\nbase_url = "{self.url}/v1"\n'
        )


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        text = self.rfile.read(int(self.headers["content-length"])).decode()
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Received(self.path, headers, text, self.client_address[1])
        replies = self.server.script[request.body["model"]]
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        reply = reply(request) if callable(reply) else reply
        self.server.received.append(request)
        if reply.is_held:
            self.server.holding.append(reply)
            reply.released.wait(60)
        content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        with suppress(ConnectionError):  # the judge has given up
            self.send_response(reply.status)
            self.send_header("content-length", str(len(content)))
            for name, value in reply.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass
