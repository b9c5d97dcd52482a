"""The results of the process that reads documents. They avoid pydantic, so that the process starts faster."""

from dataclasses import dataclass

MAX_CHARACTERS = 20_000_000


class Unreadable(Exception):
    """The rest of a sentence that begins with the file's name: the cause, and then the remedy."""


@dataclass(frozen=True)
class DocumentPage:
    text: str
    is_scan: bool = False
    """Its text layer is missing or says too little, so only a picture shows what is on it."""
    has_pictures: bool = False


@dataclass(frozen=True)
class Picture:
    """A PNG or JPEG of a size that every provider takes."""

    content: bytes
    media_type: str
    width: int
    height: int
    frames: int = 1
    """The pages or frames of the file that it comes from."""
    scaled_from: str = ""
    """The size of a larger original, as in '4000x3000'."""


def check_number(number: int, count: int, what: str) -> None:
    if not 1 <= number <= count:
        remedy = f"Use a number from 1 to {count}." if count else "Read its text instead."
        raise Unreadable(f"has no {what} {number}. {remedy}")


def check_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise Unreadable(f"has more than {MAX_CHARACTERS:,} characters. Ask the user to split it.")
