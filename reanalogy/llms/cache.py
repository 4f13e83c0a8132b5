"""Every reply that a model ever gave, so that no call is paid for twice.

A model with its settings has one file, which only grows, a line at a time. So a kill costs at most
the line being written, and several runs can share the file.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from reanalogy.llms.protocol import Completion

FORMAT_VERSION = 1

_LIMITS = ("max_tokens", "max_completion_tokens")
_HIGHEST_LIMIT_SEARCHED = 2**18


class ReplyCache:
    """A reply that ended within a lower `max_tokens` counts for every higher one."""

    def __init__(self, folder: Path, identity: Mapping[str, Any]) -> None:
        self.path = folder / _file_name(json.dumps(identity, sort_keys=True))
        self._replies: dict[str, Completion] = {}
        for path in [self.path, *_with_lower_limits(folder, identity)]:
            for key, reply in _read(path):
                if path == self.path or not reply.truncated:
                    self._replies.setdefault(key, reply)

    def get(self, prompt: str) -> Completion | None:
        return self._replies.get(_digest(prompt))

    def add(self, prompt: str, reply: Completion) -> None:
        entry = {"prompt_sha256": _digest(prompt), **asdict(reply)}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab", buffering=0) as file:
            file.write(
                f"\n{json.dumps(entry)}".encode()
            )  # the break comes first, to end a torn line
        self._replies[_digest(prompt)] = reply


def _read(path: Path) -> Iterator[tuple[str, Completion]]:
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with suppress(ValueError, KeyError, TypeError):  # a kill may have torn it
            entry = json.loads(line)
            counts = entry["prompt_tokens"], entry["reply_tokens"], entry.get("reasoning_tokens", 0)
            if isinstance(entry["text"], str):
                reply = Completion(entry["text"], entry["truncated"], *map(int, counts))
                yield entry["prompt_sha256"], reply


def _with_lower_limits(folder: Path, identity: Mapping[str, Any]) -> Iterator[Path]:
    """The files for the same settings at a lower `max_tokens`, from the highest down.

    A file's name is all that it tells of its settings, so the name for each limit is tried.
    """
    names = {path.name for path in folder.glob("*.jsonl")}
    for key in identity.keys() & _LIMITS if names else ():
        before, _, after = json.dumps({**identity, key: "\0"}, sort_keys=True).partition(
            json.dumps("\0")
        )
        for limit in range(min(identity[key] - 1, _HIGHEST_LIMIT_SEARCHED), 0, -1):
            if (name := _file_name(f"{before}{limit}{after}")) in names:
                yield folder / name


def _file_name(identity: str) -> str:
    return f"{_digest(identity)[:24]}.v{FORMAT_VERSION}.jsonl"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
