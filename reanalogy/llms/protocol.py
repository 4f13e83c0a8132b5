"""All that the suites know about a pretrained model."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol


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
    passing: bool = False  # whether it is the server's state, and not this prompt, that is at fault
    prompt_tokens: int = 0  # that the server charged all the same
    reply_tokens: int = 0


Deliver = Callable[[str, Completion | Failure], None]


class LLM(Protocol):
    max_tokens: int

    @property
    def identity(self) -> Mapping[str, Any]:
        """The model, and every setting that can change its replies. It holds no secret."""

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


def estimate_tokens(text: str) -> int:
    """A token for every four bytes, the rule of thumb for English."""
    return math.ceil(len(text.encode(errors="surrogatepass")) / 4)
