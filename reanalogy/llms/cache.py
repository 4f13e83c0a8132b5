"""Every reply that a model ever gave, so that no call is paid for twice.

A model with its settings has one file, which only grows, a line at a time. So a kill costs at most
the line being written, and several runs can share the file.
"""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from reanalogy.llms.protocol import Completion

FORMAT_VERSION = 1


class ReplyCache:
    def __init__(self, folder: Path, identity: Mapping[str, Any]) -> None:
        name = _digest(json.dumps(identity, sort_keys=True))[:24]
        self.path = folder / f"{name}.v{FORMAT_VERSION}.jsonl"
        self._replies: dict[str, Completion] = {}
        for line in self.path.read_bytes().splitlines() if self.path.exists() else ():
            with suppress(ValueError, KeyError, TypeError):  # a kill may have torn it
                entry = json.loads(line)
                reply = Completion(*(entry[field.name] for field in fields(Completion)))
                if isinstance(reply.text, str):
                    self._replies.setdefault(entry["prompt_sha256"], reply)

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


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
