"""Running the real `perdure` command as a user does: as a process, through pipes or on a terminal."""

import asyncio
import fcntl
import json
import os
import pty
import shlex
import struct
import subprocess
import sys
import tempfile
import termios
from contextlib import contextmanager, suppress
from pathlib import Path

from forked_command import ForkedCommand, can_fork
from harness import eventually

PERDURE = str(Path(sys.executable).with_name("perdure"))


class Command:
    """A running or finished command. `out` and `err` are what it has printed so far."""

    def __init__(self, process, read_out, read_err):
        self.process = process
        self._read_out, self._read_err = read_out, read_err

    def __repr__(self):
        return f"{shlex.join(self.process.args)} -> {self.code}\nstdout: {self.out}\nstderr: {self.err}"

    @property
    def out(self):
        return self._read_out().decode(errors="replace")

    @property
    def err(self):
        return self._read_err().decode(errors="replace")

    @property
    def code(self):
        return self.process.poll()

    @property
    def json(self):
        return json.loads(self.out)

    async def _until(self, holds):
        try:
            await eventually(holds, seconds=150)
        except TimeoutError:
            raise AssertionError(f"it hangs: {self!r}") from None

    async def says(self, words, times=1):
        await self._until(lambda: self.err.count(words) >= times or self.code is not None)
        assert self.err.count(words) >= times, self

    async def exits(self, code):
        # Reading keeps a terminal's buffer from filling up.
        await self._until(lambda: self.err is not None and self.code is not None)
        assert self.code == code and "Traceback" not in self.err, self
        return self

    def suggested(self, start):
        """The arguments of the first command that it printed which begins `perdure START`."""
        line = next(line for line in (self.out + self.err).splitlines() if f"perdure {start}" in line)
        return shlex.split(line[line.index(f"perdure {start}") :])[1:]


def _reader(file):
    return lambda: os.pread(file.fileno(), 2**24, 0)


@contextmanager
def started(*arguments, env=None, program=None, **streams):
    """The command, running until the block ends. A variable that is None in `env` is unset."""
    variables = {name: value for name, value in (os.environ | (env or {})).items() if value is not None}
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err} | streams
        start = ForkedCommand if not program and can_fork(variables, streams) else subprocess.Popen
        with start([*(program or [PERDURE]), *map(str, arguments)], env=variables, **streams) as process:
            command = Command(process, _reader(out), _reader(err))
            try:
                yield command
            finally:
                process.kill()
                printed = _reader(out)(), _reader(err)()
                command._read_out, command._read_err = (lambda: printed[0]), (lambda: printed[1])


async def perdure(*arguments, exits=0, **options):
    """Run the command to its end, which must have this exit code and no traceback."""
    with started(*arguments, **options) as command:
        return await command.exits(exits)


async def together(*commands):
    """Several commands at once, since each spends most of its time starting."""
    return await asyncio.gather(*commands)


@contextmanager
def on_terminal(*arguments):
    """The command with a terminal for stdin and stderr, and a function that types at it."""
    keyboard, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 120, 0, 0))
    os.set_blocking(keyboard, False)
    screen = bytearray()

    def read():
        with suppress(OSError):
            while chunk := os.read(keyboard, 65536):
                screen.extend(chunk)
        return screen

    try:
        with started(*arguments, stdin=terminal, stderr=terminal, env={"TERM": "xterm"}) as command:
            command._read_err = read
            yield command, lambda keys: os.write(keyboard, keys.encode())
    finally:
        os.close(keyboard)
        os.close(terminal)


SHOP = '''
import time
from pathlib import Path

from perdure import App, ToolContext, tool


def record(line):
    with open("outside.txt", "a") as file:
        print(line, file=file)


@tool(effect="once", approval=True)
def refund(order: str) -> str:
    """Refund an order."""
    print("a tool's own print")
    record(f"refund {order}")
    return "refunded"


@tool(effect="once")
def ship(order: str) -> str:
    """Ship an order, as soon as the file `go` exists."""
    record(f"ship {order}")
    while not Path("go").exists():
        time.sleep(0.02)
    return "shipped"


@tool(effect="read")
def whoami(ctx: ToolContext) -> str:
    """Say for whom this runs."""
    return f"{ctx.org} {ctx.user} {ctx.context['region']}"


app = App("shop", tools=[refund, ship, whoami])
'''


def write_shop():
    """Put an App into the current folder, beside modules that are named like Perdure's own."""
    Path("shop.py").write_text("import domain, workflows\n" + SHOP)
    Path("workflows.py").write_text("")
    Path("domain").mkdir()
    Path("domain/__init__.py").write_text("")
    return "--app", "shop:app"


def outside():
    """What the shop's tools have done."""
    return Path("outside.txt").read_text().splitlines() if Path("outside.txt").exists() else []
