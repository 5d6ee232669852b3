"""Headless Firefox, driven by WebDriver BiDi. Debian has no geckodriver, which Selenium would need."""

import json
import re
import subprocess
import time
from contextlib import closing, contextmanager
from itertools import count

import websocket

from tests.web.browser import PATIENCE, SHOWN

_FOUND = """[...document.querySelectorAll(selector)].filter((each) => each.checkVisibility())"""


@contextmanager
def firefox(program, profile):
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    log = profile / "log"
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            address = until(lambda: re.search(r"ws://\S+(?=\s)", log.read_text()))[0]
            connection = websocket.create_connection(f"{address}/session", PATIENCE, suppress_origin=True)
            with closing(connection):
                yield Firefox(connection)
        finally:
            process.terminate()


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return outcome


class Firefox:
    """Selectors look in the view that is shown. `errors` are those of the page's scripts."""

    def __init__(self, connection):
        self._connection, self._ids, self.errors = connection, count(), []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._tab = self._send("browsingContext.getTree")["contexts"][0]["context"]

    def _send(self, method, **params):
        own = next(self._ids)
        self._connection.send(json.dumps({"id": own, "method": method, "params": params}))
        while (message := json.loads(self._connection.recv())).get("id") != own:
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def run(self, expression, **values):
        body = f"JSON.stringify((({{{', '.join(values)}}}) => {expression})({json.dumps(values)}) ?? null)"
        outcome = self._send(
            "script.evaluate", expression=body, target={"context": self._tab}, awaitPromise=False
        )
        assert outcome["type"] == "success", outcome
        return json.loads(outcome["result"]["value"])

    def open(self, address):
        self._send("browsingContext.navigate", context=self._tab, url=address, wait="complete")

    def texts(self, selector):
        return self.run(f"{_FOUND}.map((each) => each.innerText.trim())", selector=f"{SHOWN} {selector}")

    def click(self, selector, text, while_busy=False):
        until(lambda: text in self.texts(selector))
        until(lambda: while_busy or self.run("!document.querySelector('[aria-busy]')"))
        expression = f"{_FOUND}.find((each) => each.innerText.trim() === text).getClientRects()[0]"
        box = self.run(expression, selector=f"{SHOWN} {selector}", text=text)
        move = {"type": "pointerMove", "x": int(box["x"] + 4), "y": int(box["y"] + box["height"] / 2)}
        self._act("pointer", move, *({"type": type, "button": 0} for type in ("pointerDown", "pointerUp")))

    def type(self, keys):
        self._act("key", *({"type": type, "value": key} for key in keys for type in ("keyDown", "keyUp")))

    def _act(self, device, *actions):
        source = {"type": device, "id": device, "actions": actions}
        self._send("input.performActions", context=self._tab, actions=[source])
