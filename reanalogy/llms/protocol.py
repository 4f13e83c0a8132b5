"""All that the suites know about a pretrained model."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from reanalogy.errors import UserError


@dataclass(frozen=True)
class Completion:
    """A count of 0 may also mean that nobody counted."""

    text: str
    truncated: bool = False
    prompt_tokens: int = 0
    reply_tokens: int = 0
    reasoning_tokens: int = 0  # a part of `reply_tokens`

    @property
    def tokens(self) -> dict[str, int]:
        return {
            "prompt": self.prompt_tokens,
            "reply": self.reply_tokens,
            "reasoning": self.reasoning_tokens,
        }


@dataclass(frozen=True)
class Failure:
    """No reply came. That says nothing about the model, so it is neither scored nor kept."""

    reason: str
    transient: bool = False  # whether the server's state is at fault, and not this prompt
    prompt_tokens: int = 0  # that the server charged all the same
    reply_tokens: int = 0


class Unreachable(UserError):
    """Nothing answers at the server's address, or there is no key to ask it with."""


Deliver = Callable[[str, Completion | Failure], None]


class LLM(Protocol):
    max_tokens: int

    @property
    def identity(self) -> Mapping[str, Any]:
        """The model's name, and every setting that can change its replies. It holds no secret."""

    @property
    def metadata(self) -> Mapping[str, Any]:
        """The `model` and `temperature` that were in effect, which a server may have chosen."""

    def fingerprint(self, known: Sequence[str]) -> str:
        """Identify the model that is behind the name now. `known` are those seen there before."""

    def is_author(self, replies: Mapping[str, Completion]) -> bool:
        """Whether this model wrote the replies, by prompt, that were cached under its name."""

    def complete(
        self, prompts: Sequence[str], deliver: Deliver, stopped: Callable[[], bool] = ...
    ) -> None:
        """Deliver each prompt with its outcome as soon as that is known, one at a time.

        Once `stopped()`, the calls under way are finished and no other is begun.
        """

    def count_tokens(self, text: str) -> int:
        """The tokens in a text. Without the model's tokenizer, an estimate."""

    def count_prompt_tokens(self, prompt: str) -> int:
        """The same for a prompt, with all that is sent around it."""

    def close(self) -> None:
        """Free the model's memory."""


def chat(prompt: str, system_prompt: str | None) -> list[dict[str, str]]:
    system = [{"role": "system", "content": system_prompt}] if system_prompt else []
    return [*system, {"role": "user", "content": prompt}]


def used_every_token(reply: Completion, limit: int) -> bool:
    """Some servers count one more than the limit, and some apply it to the text alone."""
    counts = reply.reply_tokens, reply.reply_tokens - reply.reasoning_tokens
    return any(0 < limit <= count <= limit + 1 for count in counts)


def estimate_tokens(text: str) -> int:
    """A token for every four bytes, the rule of thumb for English."""
    return math.ceil(len(text.encode(errors="surrogatepass")) / 4)
