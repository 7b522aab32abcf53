"""Drives a headless Chromium through the DevTools protocol, over a pipe."""

import json
import select
import subprocess

from harness import TIMEOUT

FLAGS = [
    "--headless",
    "--no-sandbox",  # It cannot start as root with one, and opens only our own pages.
    "--disable-gpu",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
]
KEYS = {"Tab": 9, "Enter": 13, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowRight": 39}


class Chromium:
    """One tab. `events` has what has happened in it since the page was opened."""

    def __init__(self, program, profile):
        # It reads from descriptor 3 and writes to 4.
        shell = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh"]
        words = [*shell, program, *FLAGS, f"--user-data-dir={profile}"]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(words, stdin=pipe, stdout=pipe, bufsize=0)
        self.unread, self.events, self.session, self.last_id = b"", [], {}, 0
        tab = self.ask("Target.createTarget", url="about:blank")
        self.session = self.ask("Target.attachToTarget", flatten=True, **tab)
        for domain in "Page", "Network", "Runtime", "Log":
            self.ask(f"{domain}.enable")

    def close(self):
        self.process.terminate()
        self.process.communicate(timeout=TIMEOUT)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], TIMEOUT)[0], "Chromium is silent"
            more = self.process.stdout.read(1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        self.events += [message] if "method" in message else []
        return message

    def ask(self, method, **params):
        self.last_id += 1
        request = {"id": self.last_id, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.last_id:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def seen(self, *methods):
        return [event["params"] for event in self.events if event["method"] in methods]

    def open(self, path, width=1280, theme="light"):
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.ask("Emulation.setDeviceMetricsOverride", **size)
        scheme = {"name": "prefers-color-scheme", "value": theme}
        self.ask("Emulation.setEmulatedMedia", features=[scheme])
        self.events = []
        self.ask("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def value(self, expression):
        reply = self.ask("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector):
        found = f"document.querySelectorAll({json.dumps(selector)})"
        return self.value(f"[...{found}].map((element) => element.textContent)")

    def focus(self, selector):
        self.value(f"document.querySelector({json.dumps(selector)}).focus()")

    def press(self, key):
        details = {"key": key, "windowsVirtualKeyCode": KEYS[key]}
        text = "\r" if key == "Enter" else ""
        self.ask("Input.dispatchKeyEvent", type="keyDown", text=text, **details)
        self.ask("Input.dispatchKeyEvent", type="keyUp", **details)

    def type(self, text):
        self.ask("Input.insertText", text=text)

    @property
    def requests(self):
        return [sent["request"]["url"] for sent in self.seen("Network.requestWillBeSent")]

    @property
    def complaints(self):
        return self.seen("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded")
