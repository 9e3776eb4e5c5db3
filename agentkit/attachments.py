"""A picture or a PDF that goes with a message, or with a tool's result."""

from __future__ import annotations

import os
import re
from base64 import b64encode
from dataclasses import is_dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic_core import core_schema

from agentkit.errors import SetupError

MAX_BYTES = 20_000_000
SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF.{4}WEBP",
    "application/pdf": rb".{0,1024}%PDF-",
}
"""How a file of each type begins. A file's name, or a browser, may claim anything."""


class Attachment:
    """A PNG, JPEG, GIF, WebP or PDF file of up to 20 MB, from a path or from its bytes."""

    media_type: str
    digest: str
    """The SHA-256 of the bytes. Sessions store the bytes once, under it."""
    name: str
    data: bytes

    def __init__(
        self, path_or_bytes: str | os.PathLike[str] | bytes, media_type: str | None = None
    ) -> None:
        name, data = _read(path_or_bytes)
        if len(data) > MAX_BYTES:
            raise SetupError(f"{name or 'The file'} is over {MAX_BYTES:,} bytes. Make it smaller.")
        found = next((t for t, start in SIGNATURES.items() if re.match(start, data, re.S)), None)
        if found is None:
            raise SetupError(
                f"{name or 'The file'} is not a PNG, JPEG, GIF or WebP image, or a PDF. Convert it "
                "to one of those, or send its text in the message."
            )
        if media_type and media_type.lower().replace("jpg", "jpeg") != found:
            raise SetupError(f"This file is {found}, not {media_type}. Leave media_type out.")
        self.name = name or f"attachment.{found.partition('/')[2]}"
        self.media_type, self.digest, self.data = found, sha256(data).hexdigest(), data

    @property
    def kind(self) -> str:
        """Either "image" or "pdf"."""
        return "pdf" if self.media_type == "application/pdf" else "image"

    @cached_property
    def base64(self) -> bytes:
        """The bytes as services take them. Every request of a conversation sends them again."""
        return b64encode(self.data)

    @staticmethod
    def find(value: Any, depth: int = 10) -> tuple[Attachment, ...]:
        """The attachments in a value, such as a tool's result: in its items and in its fields."""
        if isinstance(value, Attachment):
            return (value,)
        if is_dataclass(value) or isinstance(value, BaseModel):
            value = getattr(value, "__dict__", {})
        items = list(value.values()) if isinstance(value, dict) else value
        if not (depth and isinstance(items, list | tuple)):
            return ()
        return tuple(found for item in items for found in Attachment.find(item, depth - 1))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Attachment) and other.digest == self.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name}>"

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        """In JSON it is only a label. Pydantic's `context` holds the bytes, by digest."""
        text = core_schema.typed_dict_field(core_schema.str_schema())
        label = dict.fromkeys(("media_type", "digest", "name"), text)

        def write(attachment: Attachment, info: Any) -> dict[str, str]:
            if info.context is not None:
                info.context[attachment.digest] = attachment.data
            return {name: getattr(attachment, name) for name in label}

        def read(value: Any, validate: Any, info: Any) -> Attachment:
            if isinstance(value, cls):
                return value
            attachment = cls.__new__(cls)
            vars(attachment).update(validate(value))
            attachment.data = b"" if info.context is None else info.context[attachment.digest]
            return attachment

        return core_schema.with_info_wrap_validator_function(
            read,
            core_schema.typed_dict_schema(label),
            serialization=core_schema.plain_serializer_function_ser_schema(write, info_arg=True),
        )


def _read(source: object) -> tuple[str, bytes]:
    if isinstance(source, bytes | bytearray | memoryview):
        return "", bytes(source)
    if not isinstance(source, str | os.PathLike):
        raise SetupError(f"Attachment takes a path or bytes, not a {type(source).__name__}.")
    try:
        with Path(source).expanduser().open("rb") as file:
            return Path(source).name, file.read(MAX_BYTES + 1)
    except OSError as error:
        where = str(source)[:200]
        raise SetupError(f"Cannot read {where}: {error.strerror}. Check the path.") from None
