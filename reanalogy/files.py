"""Reading text as people save it, and writing files so that a crash never leaves half of one."""

import codecs
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import BinaryIO

from reanalogy.errors import UserError

MAX_FILE_BYTES = 100_000_000

_BYTE_ORDER_MARKS = {  # UTF-32 first: its little-endian mark starts with UTF-16's
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write to; it becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # A sibling, because a rename is atomic only within one file system.
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def set_aside(path: Path, why: str) -> Path:
    """Renames a file to `NAME.WHY`, with a number if that is taken, and returns the new path."""
    names = (f"{path.name}.{why}{f'-{n}' if n > 1 else ''}" for n in count(1))
    return path.rename(next(new for new in map(path.with_name, names) if not new.exists()))


def remove_scratch_files(folder: Path) -> None:
    """Those that a killed writer left. Nothing else may be writing in the folder."""
    for scratch in folder.glob(".*.????????.tmp"):
        scratch.unlink()


def read_user_text(
    path: Path, advice: str, file: BinaryIO | None = None, given_as: str = "the path"
) -> str:
    """The text of a user's file, or of the open `file` that `path` stands for."""
    try:
        with file or path.open("rb") as opened:
            content = opened.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UserError(f"Can't read {path}: {error.strerror}. Check {given_as}.") from error
    if len(content) > MAX_FILE_BYTES:
        raise UserError(f"{path} is over {MAX_FILE_BYTES // 10**6} MB. Keep only what is needed.")
    return decode_text(content, path, advice)


def decode_text(content: bytes, path: Path, advice: str) -> str:
    """A user's file as text, with every kind of line end as \\n. `advice` ends any error."""
    encoding = _encoding_of(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        # Legacy encodings can't be told apart, and a wrong guess would change the text.
        line = content[: error.start].decode(encoding, "replace").count("\n") + 1
        raise UserError(
            f"{path}, line {line}: byte {content[error.start]:#04x} is not {encoding.upper()}, "
            f"so the encoding is unknown. {advice}"
        ) from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise UserError(f"{path}, line {line}: a NUL byte, so this is not plain text. {advice}")
    text = re.sub(r"\r*\n|\r", "\n", text)
    # Files joined with `cat` have byte-order marks inside, and with `copy`, a Ctrl-Z at the end.
    return re.sub("(?m)^\ufeff+", "", text).removesuffix("\x1a")


def _encoding_of(content: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if content.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero half of each ASCII character.
    start = content[:1000]
    for encoding, high_bytes in (("utf-16-le", start[1::2]), ("utf-16-be", start[::2])):
        if high_bytes.count(0) > len(high_bytes) / 2:
            return encoding
    return "utf-8"
