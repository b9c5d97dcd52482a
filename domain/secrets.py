"""Finding secrets in text, and replacing them with markers.

A configured secret becomes `[redacted:NAME]` for good. A value that a tool marks, or that has the shape of a
credential, becomes `[secret:ID]`, which turns back into the value when an agent passes it to a tool. What a model
makes up has that shape too, and stays as it is.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar, cast

from .base import digest
from .text import storable

T = TypeVar("T")

REDACTED = "[redacted]"
SHORTEST = 4
"""A shorter value would be found in all sorts of text."""

# Each shape is tried only on text that holds one of its hints, which keeps megabytes of plain text quick.
# `\\n` counts as a boundary, since much of what is searched is JSON. So do a URL's escapes and a terminal's.
_START = (
    r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=\[[mHJK]|\(B)"
    r"|(?<=[\[;][0-9][A-Za-z])|(?<=[\[;][0-9]{2}[A-Za-z])|(?<=[\[;?][0-9]{3}[A-Za-z]|\[\?25[hl]))"
)
# A URL up to its password. A host with a port and then other text only looks like one, and so does a placeholder.
_URL = r"://(?!(?:localhost|[\w-]{1,63}\.[\w.-]{1,128}):[0-9]{1,5}[,;?#|])"
_USER = r"[^\s:/@\[\"\\]{0,128}:(?![\[{<*]|%(?![0-9A-Fa-f]{2})|\$(?:[{(]|[A-Z_][A-Z_0-9]*@))"
# As in `sk-learn-tutorial-2024`.
_WORDS = r"(?:-(?:[a-z]{1,15}|[0-9]{1,4})){1,30}(?![\w-])"
_SHAPES = [
    (hints, re.compile(pattern))
    for hints, pattern in [
        (("sk-",), rf"{_START}(sk(?!{_WORDS})-(?=[\w-]{{0,200}}[0-9A-Z])[A-Za-z0-9_-]{{20,}})"),
        (("k_live_", "k_test_"), rf"{_START}([sr]k_(?:live|test)_[A-Za-z0-9]{{16,}})"),
        (("pdk_",), rf"{_START}(pdk_[0-9a-f]{{64}})"),
        (("pdc_",), rf"{_START}(pdc_[A-Za-z0-9_-]{{42,1200}}[0-9a-f]{{32}})"),
        (("whsec_",), rf"{_START}(whsec_[A-Za-z0-9+/]{{24,}}={{0,2}})"),
        (("AKIA", "ASIA"), rf"{_START}(A[KS]IA[A-Z0-9]{{16}})(?![A-Za-z0-9])"),
        (("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), rf"{_START}(gh[pousr]_[A-Za-z0-9]{{30,}})"),
        (("github_pat_", "glpat-"), rf"{_START}((?:github_pat_|glpat-)[A-Za-z0-9_-]{{20,}})"),
        (("xox", "xapp-"), rf"{_START}((?:xox[abeoprs]|xapp)-[A-Za-z0-9-]{{10,}})"),
        (("AIza",), rf"{_START}(AIza[A-Za-z0-9_-]{{35}})"),
        (("hf_", "npm_", "gsk_"), rf"{_START}((?:hf|npm|gsk)_[A-Za-z0-9]{{30,}})"),
        (("eyJ",), rf"{_START}(eyJ[A-Za-z0-9_-]{{8,2000}}\.eyJ[A-Za-z0-9_-]{{8,}}\.[A-Za-z0-9_-]{{8,}})"),
        (("earer ",), r"[Bb]earer ((?=[\w.~+/-]{0,200}\d)[A-Za-z0-9._~+/-]{15,}[A-Za-z0-9_]=*)"),
        (("Basic ",), r"[Aa]uthorization[\\\"': =]{1,8}Basic ([A-Za-z0-9+/]{8,}=*)"),
        (("://",), rf"{_URL}{_USER}([^\s/@\"\\]{{3,256}}(?:@[^\s/@\"\\,;?]{{1,256}}){{0,3}})@"),
        # A password such as `pass` is taken with its user. Alone, it would be hidden wherever that word occurs.
        (("://",), rf"{_URL}({_USER}(?:[^\s/@\"\\]{{3,7}}|[A-Za-z_-]{{8,11}}))@"),
        (
            ("ccess_key", "CCESS_KEY", "AccessKey"),
            r"(?i:secret_?access_?key)[\\\"': =]{1,8}([A-Za-z0-9/+]{40})(?![A-Za-z0-9/+])",
        ),
        (
            ("PRIVATE KEY-----",),
            r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:\\+[nr]|[A-Za-z0-9+/=\s]){40,}"
            r"(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?)",
        ),
    ]
]
_ANY_HINT = re.compile("|".join(re.escape(hint) for hints, _ in _SHAPES for hint in hints))
_MARKER = re.compile(r"\[secret:([0-9a-f]{10})\]")
_ANY_MARKER = re.compile(r"\[(?:secret:[0-9a-f]{10}|redacted(?::[\w.-]{1,128})?)\]")
_WORD = "".join(character for character in map(chr, range(33, 127)))
_LEAD_IN = re.compile(r"(?:[Bb]earer|[Aa]uthorization\S*|Basic|(?i:access_?key)\S*|[=:][\\\"']{0,3}) {0,8}\Z")
_OPEN_KEY = re.compile(r"-----BEGIN(?:[A-Z ]*-{0,5}\Z|[A-Z ]*PRIVATE KEY-----(?!.*?-----END[A-Z ]*-----))", re.DOTALL)
_LONGEST_HOLD = 16_000
_SHORTEST_PIECE = 6
_FIELD = re.compile(r"[a-z_]{1,24}")


def _quoted(value: str) -> set[str]:
    """A value as it is, and as it reads inside JSON or a Python error."""
    return {value, json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1], repr(value)[1:-1]}


def _in_urls(value: str) -> set[str]:
    whole = "".join(chr(b) if (chr(b).isalnum() and b < 128) or b in b"_.-~" else f"%{b:02X}" for b in value.encode())
    return {whole, whole.replace("%2F", "/"), whole.replace("%20", "+")}


def _begun(text: str, value: str) -> int:
    """Where the text ends in the first part of a value, or else its length."""
    starts = range(max(0, len(text) - len(value) + 1), len(text))
    return next((start for start in starts if text[start] == value[0] and value.startswith(text[start:])), len(text))


def _before_word(text: str, end: int) -> int:
    """The start of the word that runs up to `end`, or of those before it by which a credential is known."""
    end = len(text[:end].rstrip(_WORD))
    while lead_in := _LEAD_IN.search(text, max(0, end - 40), end):
        end = len(text[: lead_in.start()].rstrip(_WORD))
    return end


def _merged(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, stop in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(stop, merged[-1][1]))
        else:
            merged.append((start, stop))
    return merged


def _shaped(text: str) -> list[tuple[int, int]]:
    """Where a text has the shape of a credential."""
    if len(text) <= 1000 and not _ANY_HINT.search(text):
        return []
    shapes = (shape for hints, shape in _SHAPES if any(hint in text for hint in hints))
    return _merged(found.span(1) for shape in shapes for found in shape.finditer(text))


def lacks_a_secret(text: str) -> bool:
    """Whether a text has a marker that cannot be turned back."""
    return any(not _MARKER.fullmatch(found[0]) for found in _ANY_MARKER.finditer(text))


def in_strings(value: T, change: Callable[[str], str]) -> T:
    """JSON data with `change` applied to each of its strings, apart from keys that are the names of fields."""
    given: object = value
    if isinstance(given, str):
        return cast(T, change(given))
    if isinstance(given, dict):
        pairs = cast(dict[str, object], given).items()
        return cast(T, {key if _FIELD.fullmatch(key) else change(key): in_strings(v, change) for key, v in pairs})
    if isinstance(given, list | tuple):
        return cast(T, [in_strings(item, change) for item in cast(Iterable[object], given)])
    return value


class Secrets:
    """The secrets that a process or a Mission knows. `salt` keeps a marker from confirming a guess."""

    def __init__(self, configured: Mapping[str, str] | None = None, salt: str = "") -> None:
        self._salt = salt
        # Read through copies, because tools mark values from their own threads.
        self._markers: dict[str, str | None] = {}
        """The marker of each text to look for. None for one that gets its own when it is first found."""
        self._configured: dict[str, str] = {}
        self.values: dict[str, str] = {}
        """What each `[secret:ID]` stands for, by its id."""
        self.made_up: dict[str, str] = {}
        """The values that a model invented, each with the id under which it is stored."""
        for value, name in (configured or {}).items():
            self.configure(value, name)

    def configure(self, value: str, name: str) -> None:
        if len(value) >= SHORTEST:
            markers = dict.fromkeys(_quoted(value) | _in_urls(storable(value)), f"[redacted:{name}]")
            self._configured.update(markers)
            self._markers.update(markers)

    def mark(self, value: str, id: str | None = None) -> str:
        """Treat a value as secret from now on, and give its marker."""
        if not id and (known := self._markers.get(value)):
            return known
        id = id or digest(f"{self._salt}\n{value}")[:10]
        self.values[id], marker = value, f"[secret:{id}]"
        if len(value) >= SHORTEST:
            for spelling in _quoted(value):
                self._markers[spelling] = self._markers.get(spelling) or marker
            # Revealed as the plain value, these would break the URL that an agent passes on.
            for spelling in _in_urls(value):
                self._markers.setdefault(spelling, None)
        return marker

    def _spans(self, text: str, *, cut: bool = False) -> list[tuple[int, int]]:
        known = list(self._markers)
        spans = [found.span() for value in known if value in text for found in re.finditer(re.escape(value), text)]
        spans += ((start, stop) for start, stop in _shaped(text) if text[start:stop] not in self.made_up)
        if cut and text.endswith("…"):
            starts = (_begun(text[:-1], value) for value in known)
            spans += ((start, len(text) - 1) for start in starts if len(text) - start > _SHORTEST_PIECE)
        if spans:
            spans += (found.span() for found in _ANY_MARKER.finditer(text))
        return _merged(spans)

    def note_made_up(self, text: str, was_shown: Callable[[str], bool]) -> None:
        """Text that a model wrote. What looks like a credential in it is none, unless the model may have read it."""
        for value in (text[start:stop] for start, stop in _shaped(text)):
            if value in self.made_up or any(known in value for known in list(self._markers)) or was_shown(value):
                continue
            self.made_up[value] = digest(f"{self._salt}\nmade up\n{value}")[:10]

    def _replace(self, text: str, unknown: Callable[[str], str], *, cut: bool = False, lines: bool = False) -> str:
        parts: list[str] = []
        done = 0
        for start, stop in self._spans(text, cut=cut):
            value = text[start:stop]
            marker = value if _ANY_MARKER.fullmatch(value) else self._markers.get(value) or unknown(value)
            parts += (text[done:start], marker, "\n" * value.count("\n") if lines else "")
            done = stop
        return "".join([*parts, text[done:]])

    def _found(self, value: str) -> str:
        # A shape can reach beyond a configured secret, which must not become one that agents can use.
        within = (marker for secret, marker in self._configured.items() if secret in value)
        return next(within, None) or self.mark(self.reveal(value))

    def hide(self, text: str, lines: bool = False) -> str:
        """Text that agents work with. Credentials found in it are marked, so that they can be revealed again.

        With `lines`, every line keeps its number.
        """
        # A value that is known by what precedes it may also stand alone, and a marker is a new boundary.
        while (hidden := self._replace(text, self._found, lines=lines)) != text:
            text = hidden
        return text

    def redact(self, text: str) -> str:
        """Text that is only shown. It may have been clipped inside a value that was marked afterwards."""
        return self._replace(text, lambda _: REDACTED, cut=True)

    def reveal(self, text: str) -> str:
        return _MARKER.sub(lambda found: self.values.get(found[1], found[0]), text)

    def knows(self, text: str) -> bool:
        """Whether each `[secret:ID]` in a text can be revealed."""
        return all(id in self.values for id in _MARKER.findall(text))

    def settled(self, text: str) -> int:
        """How much of a text that is still being written can be shown, whatever follows."""
        end = min([len(text), *(_begun(text, value) for value in list(self._markers))])
        if opened := _OPEN_KEY.search(text):
            end = min(end, opened.start())
        end = max(_before_word(text, end), len(text) - _LONGEST_HOLD)
        for start, stop in reversed(self._spans(text)):
            if start < end < stop or start < end <= stop == len(text):
                end = _before_word(text, start)
        return end
