"""Made-up programs with loops, written as the words of their calls."""

from made_up import MadeUp

FUNCTIONS = {"launch": "launch", "copy": "memcpy", "wait": "sync", "build": "build"}
FUNCTIONS["callback"] = ("cuda", "other", 0, 0, 16)
DEFERRED, EXECUTES = 16, 256
CALL_NS, GAP_NS = 400, 600


class Program:
    """Each call takes a microsecond. With `kernel_ns`, kernels run in turn on one device."""

    def __init__(self, kernel_ns=0, **process):
        self.made = MadeUp(FUNCTIONS, device_time=bool(kernel_ns), **process)
        self.kernel_ns, self.now, self.done = kernel_ns, 1000, 0
        self.steps = self.executions = 0

    def launch(self, kernel, tid=7, flags=0):
        span = None
        if self.kernel_ns and flags != DEFERRED:
            start = max(self.done, self.now + CALL_NS)
            self.done = start + self.kernel_ns
            span = (start, self.done)
        self.call("launch", span=span, tid=tid, kernel=kernel, flags=flags, device=0, stream=0)

    def call(self, name, end=0, **details):
        end = max(end, self.now + CALL_NS)
        self.made.call(name, self.now, end, **details)
        self.now = end + GAP_NS

    def run(self, words):
        """`up` and `down` copy, `a'` is on another thread, `#a` a graph, and `+a` is captured."""
        for word in words.split():
            if word in ("up", "down"):
                self.call("copy", bytes=8, direction="h2d" if word == "up" else "d2h")
            elif word in ("wait", "build", "callback"):
                self.call(word, self.done if word == "wait" else 0)
            elif word == "step":
                self.steps += 1
                self.made.annotate("step", self.now, self.now, number=self.steps)
            elif word.isdigit():
                self.now += 1000 * int(word)
            else:
                flags = {"#": EXECUTES, "+": DEFERRED}.get(word[0], 0)
                if flags == EXECUTES:
                    self.executions += 1
                    self.made.annotate("execution_step", self.now, self.now, number=self.executions)
                self.launch(word, tid=8 if word.endswith("'") else 7, flags=flags)
        return self

    def write(self, folder):
        self.made.write(folder, max(self.now, self.done))
