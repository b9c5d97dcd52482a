"""The `perdure` command as a copy of a process that has imported the libraries, which is most of a command's time.

The docs' examples, the installed wheel and every test that names a `program` start the command as a new process.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path


def _read_at_start(variables):
    return {name: value for name, value in variables.items() if name.startswith(("PYTHON", "LANG", "LC_", "TZ"))}


_SERVERS_VARIABLES = dict(os.environ)


def can_fork(variables, options):
    is_plain = options.keys() == {"stdin", "stdout", "stderr"} and subprocess.PIPE not in options.values()
    return is_plain and sys.platform == "linux" and _read_at_start(variables) == _read_at_start(_SERVERS_VARIABLES)


@cache
def _server():
    """It ends when this process does, since that closes the socket."""
    ours, theirs = socket.socketpair()
    with theirs:
        command = [sys.executable, Path(__file__).with_name("command_server.py"), str(theirs.fileno())]
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        return ours, subprocess.Popen(command, env=_SERVERS_VARIABLES, cwd="/", pass_fds=[theirs.fileno()], **quiet)


class ForkedCommand:
    """As much of a `Popen` as the tests use."""

    def __init__(self, args, *, env, stdin, stdout, stderr):
        self.args, self._reported = args, b""
        self._report, theirs = socket.socketpair()
        with theirs, tempfile.TemporaryFile("w+") as request, Path(os.devnull).open("r+") as nothing:
            json.dump([args, str(Path.cwd()), {name: os.fspath(value) for name, value in env.items()}], request)
            request.seek(0)
            files = [
                theirs,
                request,
                *(nothing if each == subprocess.DEVNULL else each for each in (stdin, stdout, stderr)),
            ]
            socket.send_fds(_server()[0], [b"."], [each if isinstance(each, int) else each.fileno() for each in files])

    def _line(self, index, flags=0):
        while self._reported.count(b"\n") <= index:
            received = self._report.recv(64, flags)
            assert received, "the server that forks commands has failed"
            self._reported += received
        return int(self._reported.split()[index])

    @property
    def pid(self):
        return self._line(0)

    def wait(self):
        return self._line(1)

    def poll(self):
        with suppress(BlockingIOError):
            return self._line(1, socket.MSG_DONTWAIT)

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._report:
            self.wait()
