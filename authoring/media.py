"""A picture, a document or another file, for a tool or an executor to return or send."""

from pathlib import Path

from pydantic_core import CoreSchema, core_schema

from ..domain.errors import InvalidInput


class Media:
    """A file that a tool or executor returns, alone or inside a list, dict or model, or passes to `ctx.ask`.

    One that is returned becomes an artifact, and a line in the result. A tool's picture is also shown to its agent.

    Args:
        content: The file's bytes, or a `Path` from which they are read at once. They decide its type.
        name: The file's name, by default that of the path. Its artifact's name also holds the content's hash, as in
            `invoice-1a2b3c4d.pdf`.
    """

    def __init__(self, content: bytes | Path, name: str = "") -> None:
        given: object = content
        if not isinstance(given, bytes | bytearray | memoryview | Path):  # pyright: ignore[reportUnnecessaryIsInstance]
            raise InvalidInput(f"Media was given a {type(given).__name__}: pass the file's bytes, or a pathlib.Path")
        self.content = content.read_bytes() if isinstance(content, Path) else bytes(content)
        self.name = str(name or (content.name if isinstance(content, Path) else ""))

    def __repr__(self) -> str:
        return f"Media(<{len(self.content):,} bytes>, {self.name!r})"

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> CoreSchema:
        return core_schema.is_instance_schema(cls)
