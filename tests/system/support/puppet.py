"""A host that makes the calls that a test tells it to, so that commands can come between them."""

import contextlib
import subprocess
from collections import namedtuple

from harness import TIMEOUT

OUT = [0]

Answer = namedtuple("Answer", "result written printed")


def spelt(argument):
    if isinstance(argument, list):
        return "[" + ",".join(map(spelt, argument))
    return f"'{argument}" if isinstance(argument, str) else str(argument)


class Puppet:
    """An argument is a number, a text, or a list of those, which is passed as an array of words."""

    def __init__(self, tap, process):
        self.tap, self.process = tap, process

    def call(self, function, *arguments):
        print(function, *map(spelt, arguments), sep="\t", file=self.process.stdin, flush=True)
        printed = []
        while not (line := self.process.stdout.readline()).startswith("= "):
            assert line, f"the host ended in {function}: {self.process.stderr.read()}"
            printed.append(line.split())
        result, *written = map(int, line.split()[1:])
        return Answer(result, written, printed)

    def status(self, function, *arguments):
        return self.call(function, *arguments).result & 0xFFFFFFFF

    def __getattr__(self, function):
        """The call must succeed. Gives what it wrote through OUT."""

        def succeed(*arguments):
            answer = self.call(function, *arguments)
            assert answer.result & 0xFFFFFFFF == 0, function
            arrays = [each for each in arguments if isinstance(each, list)]
            return next((word for each, word in zip(arrays, answer.written) if each is OUT), None)

        return succeed

    def switch(self, *words, status=0):
        """`acceltap start` or `stop`, from outside."""
        result = self.tap.acceltap(words[0], self.tap.folder, *words[1:])
        assert result.returncode == status, result.stderr


@contextlib.contextmanager
def puppet(tap, toolchain, *libraries, env=None, **options):
    """`options` are acceltap's, without their prefix."""
    variables = {f"ACCELTAP_{name}": value for name, value in options.items()}
    host = toolchain.compile("puppet.c")
    with tap.start(
        host, *libraries, env={**variables, **(env or {})}, stdin=subprocess.PIPE
    ) as process:
        try:
            yield Puppet(tap, process)
            assert process.communicate(timeout=TIMEOUT)[1] == ""
            assert process.returncode == 0
        finally:
            process.kill()


def rows(table, *columns):
    """Each row as these columns, with a dash for an empty one."""
    return [" ".join(row[name] or "-" for name in columns) for row in table]
