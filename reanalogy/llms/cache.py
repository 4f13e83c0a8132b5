"""The cache of every model's replies, so that no call is paid for twice.

Each model name and settings have one append-only file, so a kill loses at most one line and runs
can share it. Each line has the model's fingerprint, since the weights behind a name can change.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from reanalogy.llms.protocol import Completion
from reanalogy.migrations import upgrade_cached_reply

FORMAT_VERSION = 1

_HIGHEST_LIMIT_SEARCHED = 2**18


class ReplyCache:
    """Serves and stores the replies of the model with `fingerprint`, by default the newest.

    A reply that ended within a lower `max_tokens` counts for every higher one.
    """

    def __init__(self, folder: Path, identity: Mapping[str, Any]) -> None:
        self.path = folder / _file_name(identity)
        # By fingerprint and prompt. A line without a fingerprint is under "".
        self._replies: dict[str, dict[str, Completion]] = defaultdict(dict)
        for path, limit in _files(folder, identity):
            for fingerprint, key, reply in _read(path, limit):
                if path == self.path or not reply.truncated:
                    self._replies[fingerprint][key] = reply
                if fingerprint and self._replies[""].get(key) == reply:  # it has been adopted
                    del self._replies[""][key]
        self.fingerprints = [name for name, replies in self._replies.items() if replies]
        self.fingerprint = self.fingerprints[-1] if self.fingerprints else ""

    def get(self, prompt: str) -> Completion | None:
        return self._replies[self.fingerprint].get(_digest(prompt))

    def adopt_unmarked(
        self, prompts: Iterable[str], is_author: Callable[[dict[str, str]], bool]
    ) -> None:
        """Give this model's fingerprint to the replies that lack one, if it wrote them."""
        unmarked = self._replies[""]
        keys = {prompt: _digest(prompt) for prompt in prompts if not self.get(prompt)}
        replies = {prompt: unmarked[key] for prompt, key in keys.items() if key in unmarked}
        if replies and is_author({prompt: reply.text for prompt, reply in replies.items()}):
            for prompt, reply in replies.items():
                self.add(prompt, reply)

    def add(self, prompt: str, reply: Completion) -> None:
        key = _digest(prompt)
        line = json.dumps({"prompt_sha256": key, **asdict(reply), "fingerprint": self.fingerprint})
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab", buffering=0) as file:
            file.write(f"\n{line}".encode())  # the newline comes first, to end a partial line
        self._replies[self.fingerprint][key] = reply


def _read(path: Path, limit: int) -> Iterator[tuple[str, str, Completion]]:
    """Yield the fingerprint, the prompt's hash and the reply of each intact line."""
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with suppress(ValueError, KeyError, TypeError):  # a kill may leave a partial line
            entry = upgrade_cached_reply(json.loads(line), limit)
            counts = entry["prompt_tokens"], entry["reply_tokens"], entry["reasoning_tokens"]
            reply = Completion(entry["text"], entry["truncated"], *map(int, counts))
            if isinstance(reply.text, str):
                yield entry["fingerprint"], entry["prompt_sha256"], reply


def _files(folder: Path, identity: Mapping[str, Any]) -> Iterator[tuple[Path, int]]:
    """Yield the file for these settings, after those for a lower `max_tokens`, with each limit.

    A file's settings are stored only as the hash in its name, so every limit is tried.
    """
    key = "max_tokens" if "max_tokens" in identity else "max_completion_tokens"
    own_limit = identity.get(key, 0)
    if names := {path.name for path in folder.glob("*.jsonl")}:
        for limit in range(1, min(own_limit, _HIGHEST_LIMIT_SEARCHED)):
            if (name := _file_name({**identity, key: limit})) in names:
                yield folder / name, limit
    yield folder / _file_name(identity), own_limit


def _file_name(identity: Mapping[str, Any]) -> str:
    return f"{_digest(json.dumps(identity, sort_keys=True))[:24]}.v{FORMAT_VERSION}.jsonl"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
