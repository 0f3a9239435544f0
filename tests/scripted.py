"""A server of the chat protocol on loopback, whose replies a test scripts."""

import json
import math
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Raw(NamedTuple):
    status: int
    body: object = "failed"
    headers: tuple = ()


def choice(text, *tokens, finish="stop", refusal=None):
    """Each token is a dict of probabilities, whose first key is the one that was generated."""
    entries = [[{"token": t, "logprob": math.log(p), "bytes": None} for t, p in e.items()] for e in tokens]
    content = [each[0] | {"top_logprobs": each} for each in entries]
    return {
        "index": 0,
        "finish_reason": finish,
        "message": {"role": "assistant", "content": text, "refusal": refusal},
        "logprobs": {"content": content, "refusal": None} if tokens else None,
    }


def leaning(first):
    """The reply of a judge that picks A with this probability."""
    chances = dict(sorted({"A": first, "B": 1 - first}.items(), key=lambda each: -each[1]))
    return choice(next(iter(chances)), chances)


class Scripted(ThreadingHTTPServer):
    """`reply` turns the last message into a text, a `choice` or a `Raw`. Use it in a with block."""

    request_queue_size = 128

    def __init__(self, reply):
        super().__init__(("127.0.0.1", 0), Handler)
        self.reply, self.requests, self.headers, self.answered = reply, [], [], []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    @property
    def prompts(self):
        return [each["messages"][-1]["content"] for each in self.requests]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.socket.close()

    def handle_error(self, *_):
        """A client may have been killed."""


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers.append(self.headers)
        reply = self.server.reply(prompt := request["messages"][-1]["content"])
        if not isinstance(reply, Raw):
            self.server.answered.append(prompt)
            choices = [choice(reply) if isinstance(reply, str) else reply]
            reply = Raw(200, {"id": "1", "object": "chat.completion", "created": 0, "choices": choices})
        body = json.dumps(reply.body).encode()
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for header in [
                ("Content-Type", "application/json"),
                ("Content-Length", len(body)),
                *reply.headers,
            ]:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass
