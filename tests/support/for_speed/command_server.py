"""Run by `forked_command`: imports the libraries once, and becomes the `perdure` command in a copy for each request.

Perdure's commands are imported in the copy, and its models are built there, as they are in a new process.
"""

import gc
import json
import os
import runpy
import signal
import socket
import sys
from pathlib import Path

import jsonschema  # noqa: F401
import openai.resources.chat  # noqa: F401
import rich.markdown  # noqa: F401
import typer  # noqa: F401

import perdure.client
import perdure.worker  # noqa: F401


def next_command(requests):
    """Returns only in a command's own process. That process's parent reports its id, and then its exit status."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        if not (descriptors := socket.recv_fds(requests, 1, 5)[1]):
            os._exit(0)
        if os.fork() == 0:
            break
        for descriptor in descriptors:
            os.close(descriptor)
    requests.close()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    report, *given = descriptors
    if (pid := os.fork()) == 0:
        os.close(report)
        return given
    try:
        for descriptor in given:
            os.close(descriptor)
        os.write(report, b"%d\n" % pid)
        os.write(report, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    finally:
        os._exit(0)


def take_streams(descriptors):
    for number, (name, descriptor) in enumerate(zip(("stdin", "stdout", "stderr"), descriptors, strict=True)):
        os.dup2(descriptor, number)
        os.close(descriptor)
        old = getattr(sys, name)
        buffering = 1 if name == "stderr" else -1
        new = open(number, old.mode, buffering, old.encoding, old.errors, newline="\n", closefd=False)  # noqa: SIM115
        setattr(sys, name, new)
        setattr(sys, f"__{name}__", new)


# Else a collection in a copy would touch, and so copy, every page.
gc.freeze()
request, *streams = next_command(socket.socket(fileno=int(sys.argv[1])))
with os.fdopen(request) as file:
    sys.argv, folder, variables = json.load(file)
take_streams(streams)
os.chdir(folder)
os.environ.clear()
os.environ.update(variables)
sys.path[0] = str(Path(sys.argv[0]).parent)
runpy.run_path(sys.argv[0], run_name="__main__")
