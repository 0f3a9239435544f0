"""A server of each kind of input, on a free port of loopback, in a thread of this process."""

import json
from contextlib import contextmanager
from http.client import HTTPConnection
from threading import Thread
from typing import Any, NamedTuple

from whybox.io.column_types import TableOptions
from whybox.server import app
from whybox.server.session import Session
from whybox.workflows.jobs import Job, roles_of

TOKEN = "the-token"


class Server(NamedTuple):
    port: int
    session: Any = None

    @property
    def address(self):
        return f"http://127.0.0.1:{self.port}/?token={TOKEN}"

    def call(self, path, body=None, **headers):
        """The status and the reply. A body that is no dict or list is sent as it is."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        sent = json.dumps(body) if isinstance(body, dict | list) else body
        headers = {"Authorization": f"Bearer {TOKEN}", "Connection": "close"} | headers
        connection.request("GET" if body is None else "POST", path, sent, headers)
        reply = connection.getresponse()
        is_json = "json" in reply.getheader("content-type", "")
        return reply.status, json.load(reply) if is_json else reply.read()

    def ask(self, route, inputs, **asked):
        status, reply = self.call(f"/api/{route}", {"inputs": inputs, **asked})
        assert status == 200, reply
        return next(iter(reply.values()))


@contextmanager
def serving(explainer, data, id=None, text=None):
    job = Job(data, roles_of(explainer).naming(id, [], text), TableOptions())
    session = Session(explainer, job, "run")
    server = app.server(app.application(session, TOKEN, ["Desk.example"]))
    with app.bound("127.0.0.1", 0) as socket:
        socket.listen()
        thread = Thread(target=server.run, args=([socket],), daemon=True)
        thread.start()
        yield Server(socket.getsockname()[1], session)
        server.should_exit = True
        thread.join()
