"""The interface between the suites and a pretrained model."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from reanalogy.errors import UserError


@dataclass(frozen=True)
class Completion:
    """A model's reply. A token count is 0 if the server didn't report it."""

    text: str
    truncated: bool = False
    prompt_tokens: int = 0
    reply_tokens: int = 0
    reasoning_tokens: int = 0  # included in `reply_tokens`

    @property
    def tokens(self) -> dict[str, int]:
        return {
            "prompt": self.prompt_tokens,
            "reply": self.reply_tokens,
            "reasoning": self.reasoning_tokens,
        }


@dataclass(frozen=True)
class Failure:
    """A request that got no reply. It is neither scored nor cached."""

    reason: str
    transient: bool = False  # whether the server's state is at fault, and not this prompt
    prompt_tokens: int = 0  # charged despite the failure
    reply_tokens: int = 0


class Unreachable(UserError):
    """Nothing answers at the server's address, or there is no key to ask it with."""


Deliver = Callable[[str, Completion | Failure], None]


class LLM(Protocol):
    max_tokens: int
    system_prompt: str | None
    identity: dict[str, Any]  # the cache key: the name, and each setting that can change a reply
    metadata: dict[str, Any]  # the `model` and `temperature` in effect, which a server may choose

    def complete(self, prompts: Sequence[str], deliver: Deliver, stop: Callable[[], bool]) -> None:
        """Call `deliver(prompt, outcome)` as each call ends. Start no new call once `stop()`."""

    def fingerprint(self, known: Sequence[str]) -> str:
        """Identify the weights behind the model's name. `known` holds the earlier fingerprints."""

    def is_author(self, replies: Mapping[str, Completion]) -> bool:
        """Return whether this model wrote `replies`, which were cached without a fingerprint."""
        return True

    def count_tokens(self, text: str) -> int:
        return estimate_tokens(text)

    def count_prompt_tokens(self, prompt: str) -> int:
        """Count the tokens of a prompt, with the system prompt and any chat template."""
        return estimate_tokens((self.system_prompt or "") + prompt)

    def messages(self, prompt: str) -> list[dict[str, str]]:
        system = [{"role": "system", "content": self.system_prompt}] if self.system_prompt else []
        return [*system, {"role": "user", "content": prompt}]

    def close(self) -> None:
        """Free the model's memory, if this process holds it."""
        return


def used_every_token(reply: Completion, limit: int) -> bool:
    """Return whether the reply hit the limit. Some servers add one, or leave out the reasoning."""
    counts = reply.reply_tokens, reply.reply_tokens - reply.reasoning_tokens
    return any(0 < limit <= count <= limit + 1 for count in counts)


def estimate_tokens(text: str) -> int:
    """Count a token for every four bytes, the rule of thumb for English."""
    return math.ceil(len(text.encode(errors="surrogatepass")) / 4)
