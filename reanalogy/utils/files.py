"""Read text as people save it, and write files atomically."""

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

# No legacy encoding: they can't be told apart, and a wrong guess would change the text.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
UNDECODED = "\U0010f8a7"  # a private-use character, to stand for a byte that is not UTF-8
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19\x1b-\x1f\x7f-\x9f]")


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
    write_bytes(path, text.encode())


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def set_aside(path: Path, suffix: str) -> Path:
    """Rename a file to `NAME.SUFFIX`, with a number if that is taken, and return the new path."""
    names = (f"{path.name}.{suffix}{f'-{n}' if n > 1 else ''}" for n in count(1))
    return path.rename(next(new for new in map(path.with_name, names) if not new.exists()))


def remove_scratch_files(folder: Path) -> None:
    """Delete the scratch files that a killed writer left. No other process may be writing here."""
    for scratch in folder.glob(f".*.{'[0-9a-f]' * 8}.tmp"):
        scratch.unlink()


def read_user_text(
    path: Path,
    advice: str,
    file: BinaryIO | None = None,
    given_as: str = "the path",
    *,
    strict: bool = True,
) -> str:
    """Return the text of a user's file, or of the open `file`, with every line end as \\n.

    `advice` ends an error about the content, and `given_as` names the setting that gave the path.
    Unless `strict`, a byte that is not UTF-8 becomes UNDECODED, for the caller to deal with.
    """
    import chardet  # slow to import, and most commands read no file

    try:
        with file or path.open("rb") as opened:
            content = opened.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UserError(f"Can't read {path}: {error.strerror}. Check {given_as}.") from error
    if len(content) > MAX_FILE_BYTES:
        raise UserError(f"{path} is over {MAX_FILE_BYTES // 10**6} MB. Keep only what is needed.")
    found = chardet.detect(content, include_encodings=_ENCODINGS, no_match_encoding="utf-8")
    encoding = found["encoding"] or "utf-8"  # it names none for text with control characters
    is_utf8 = encoding.lower().startswith("utf-8")
    try:
        text = content.decode(encoding, "surrogateescape" if is_utf8 and not strict else "strict")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
        cause = f"byte {error.object[error.start]:#04x} is not {error.encoding.upper()}"
        raise UserError(f"{path}, line {line}: {cause}. {advice}") from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise UserError(f"{path}, line {line}: a NUL byte, so this is not plain text. {advice}")
    # Text in one encoding often decodes in another, and control characters give that away.
    is_guess = not is_utf8 and not content.startswith((codecs.BOM_LE, codecs.BOM_BE, b"\0\0\xfe"))
    if len(_CONTROL.findall(text)) > (0 if is_guess else len(text) / 3):
        raise UserError(f"{path} has control characters, so the encoding is unknown. {advice}")
    text = re.sub("[\udc80-\udcff]", UNDECODED, text)
    text = re.sub(r"\r(?<!\r\r)\r*+\n", "\n", text).replace("\r", "\n")
    # Files joined with `cat` have byte-order marks inside, and with `copy`, a Ctrl-Z at the end.
    return re.sub("(?m)^\ufeff+", "", text).removesuffix("\x1a")
