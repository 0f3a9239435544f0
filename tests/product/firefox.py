"""Drive the system's Firefox through WebDriver BiDi. Playwright drives only its own build of it."""

import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect


class Tab:
    """The few methods of Playwright's page that the tests of both browsers use."""

    def __init__(self, socket):
        self.socket, self.sent = socket, 0
        self.ask("session.new", capabilities={})
        self.context = self.ask("browsingContext.getTree")["contexts"][0]["context"]

    def ask(self, method, **params):
        self.sent += 1
        self.socket.send(json.dumps({"id": self.sent, "method": method, "params": params}))
        while (answer := json.loads(self.socket.recv(120))).get("id") != self.sent:
            pass
        assert answer["type"] == "success", answer
        return answer["result"]

    def goto(self, url):
        self.ask("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def go_back(self):
        self.ask("browsingContext.traverseHistory", context=self.context, delta=-1)

    def set_viewport_size(self, size):
        self.ask("browsingContext.setViewport", context=self.context, viewport=size)

    def evaluate(self, script):
        script, target = (
            f"Promise.resolve({script}).then(each => JSON.stringify(each ?? null))",
            {"context": self.context},
        )
        answer = self.ask("script.evaluate", expression=script, target=target, awaitPromise=True)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])


@contextmanager
def firefox(profile):
    found = next(filter(None, map(shutil.which, (os.environ.get("FIREFOX", "firefox-esr"), "firefox"))), None)
    assert found, "Firefox is not on PATH. Run `make browser`."
    command = [
        found,
        "--headless",
        "--no-remote",
        "--profile",
        profile,
        "--remote-debugging-port",
        "0",
        "about:blank",
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(each for line in process.stderr if (each := re.search(r"ws://\S+", line)))[0]
            with connect(f"{address}/session", proxy=None, open_timeout=120) as socket:
                yield Tab(socket)
        finally:
            process.terminate()
