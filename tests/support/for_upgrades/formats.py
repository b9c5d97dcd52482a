"""What the recordings of stored formats share: their number, and keeping the recording machine out of them."""

import base64
import getpass
import gzip
import lzma
import re
import socket
import sys
import traceback
from pathlib import Path

FORMAT = 2
"""What today's code records. A release that changes the schema or a workflow raises it, and records again."""

TESTS = Path(__file__).parents[2]
RECORDINGS = [TESTS / "upgrades" / f"format-{number}" for number in range(1, FORMAT + 1)]
HOST = "recorder"

_ANY_MACHINE = (
    rb"(?<![\w/.:+-])/(?:Users|home|opt|private|root|srv|tmp|usr|var|work)/[\w.-]+|site-packages|\.py\\*\", line"
    # Temporal's SDKs and Perdure's leases name a process as PID@HOST.
    rb"|\d\d@(?!%s)[A-Za-z][\w.-]+" % HOST.encode()
)


def anonymous(monkeypatch):
    """Makes this process name no host, and put no stack into the failures that it gives Temporal."""
    monkeypatch.setattr(socket, "gethostname", lambda: HOST)
    monkeypatch.setattr(traceback, "format_tb", lambda *_, **__: [])


def _layers(data):
    """The data, and whatever is compressed or encoded in it."""
    for magic, unpack in ((b"\x1f\x8b\x08", gzip.decompress), (b"\xfd7zXZ", lzma.decompress)):
        if data.startswith(magic):
            yield from _layers(unpack(data))
            return
    yield data
    for text in set(re.findall(rb'"([A-Za-z0-9+/]{6,}={0,2})\\*"', data)):
        if len(text) % 4 == 0 and not re.fullmatch(rb"[0-9a-f]+", text):
            yield from _layers(base64.b64decode(text))
    for text in set(re.findall(rb"\\x((?:[0-9a-f]{2})+)", data)):
        yield from _layers(bytes.fromhex(text.decode()))


def machine_details(data, *names):
    """The paths and hosts in some data, and any of these names."""
    pattern = re.compile(b"|".join([_ANY_MACHINE, *(re.escape(name.encode()) for name in names)]))
    return {found for layer in _layers(data) for found in pattern.findall(layer)}


THIS_HOST, _USER = socket.gethostname(), getpass.getuser()
# A short name is also found in any random bytes, and Temporal's own tables speak of a `root`.
THIS_MACHINE = [
    str(TESTS.parent),
    sys.prefix,
    f"@{THIS_HOST}@",
    f"pytest-of-{_USER}",
    *(name for name in (THIS_HOST, _USER) if len(name) > 6),
]
