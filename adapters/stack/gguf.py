"""Reading and checking a GGUF file's header before llama.cpp loads the file."""

import os
import stat
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from ...domain.errors import SettingsError
from ...domain.text import headline

REMEDY = "name a chat model's .gguf file, as in `local:~/models/chat.gguf`, or use `local` for the default model"

# The format's value types, by number. The rest are strings and arrays.
_SCALARS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_STRING, _ARRAY = 8, 9
_LONGEST_KEY = 65_535


@dataclass(frozen=True)
class Gguf:
    path: Path
    stamp: str
    trained_window: int


def read_gguf(name: str | Path) -> Gguf:
    def refusal(fault: str) -> SettingsError:
        return SettingsError(f"the local model {headline(str(name), 300)} {fault}: {REMEDY}")

    try:
        given = Path(name).expanduser()
        # The name itself stays, though it be a link: llama.cpp finds the parts of a split model by it.
        name = path = given.parent.resolve() / given.name
        str(path).encode()  # a record cannot hold a name that is not text
        facts = path.stat()
    except FileNotFoundError:
        raise refusal("does not exist") from None
    except (OSError, ValueError, RuntimeError) as error:
        raise refusal(f"cannot be read ({headline(str(error))})") from error
    if not stat.S_ISREG(facts.st_mode):
        raise refusal("is not a file")
    try:
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise refusal("is not a GGUF file")
            window = _trained_window(file)
    except PermissionError as error:
        raise refusal(f"cannot be read ({error.strerror})") from error
    except (OSError, ValueError, KeyError, OverflowError, RecursionError, struct.error) as error:
        raise refusal("is damaged or cut short") from error
    if not window:
        raise refusal("states no context length, so it is not a language model or not the first part of one")
    return Gguf(path, f"{facts.st_ino}-{facts.st_size}-{facts.st_mtime_ns}", window)


def _trained_window(file: BinaryIO) -> int | None:
    _version, _tensors, entries = struct.unpack("<IQQ", file.read(20))
    for _ in range(entries):
        length = _number(file, "Q")
        if not 0 < length <= _LONGEST_KEY:
            raise ValueError(length)
        key, kind = file.read(length), _number(file, "I")
        if key.partition(b".")[2] == b"context_length":
            return max(0, _number(file, _SCALARS[kind]))
        _skip(file, kind)
    return None


def _skip(file: BinaryIO, kind: int) -> None:
    if kind == _STRING:
        file.seek(_number(file, "Q"), os.SEEK_CUR)
    elif kind == _ARRAY:
        kind, count = _number(file, "I"), _number(file, "Q")
        if count > 2**24:  # far above any vocabulary, and reading on would take minutes
            raise ValueError(count)
        for _ in range(count):
            _skip(file, kind)
    else:
        file.seek(struct.calcsize(_SCALARS[kind]), os.SEEK_CUR)


def _number(file: BinaryIO, code: str) -> int:
    return int(struct.unpack(f"<{code}", file.read(struct.calcsize(code)))[0])
