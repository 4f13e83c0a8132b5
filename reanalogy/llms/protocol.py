"""The interface between the suites and a pretrained model."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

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


@dataclass(eq=False)
class LLM(ABC):
    """A model's client. The files in conf/llm/ explain its settings."""

    model: str
    _: KW_ONLY
    temperature: float | None
    max_tokens: int
    seed: int
    system_prompt: str | None = None
    shrink_to_fit: bool = False  # whether to lower `max_tokens` if the context has no room for it
    identity: dict[str, Any] = field(init=False)  # the cache key: all that can change a reply
    metadata: dict[str, Any] = field(init=False)  # the `model` and `temperature` in effect

    @abstractmethod
    def complete(self, prompts: Sequence[str], deliver: Deliver, stop: Callable[[], bool]) -> None:
        """Call `deliver(prompt, outcome)` as each call ends. Start no new call once `stop()`."""

    @abstractmethod
    def fingerprint(self, known: Sequence[str]) -> str:
        """Identify the weights behind the model's name. `known` holds the earlier fingerprints."""

    def is_author(self, replies: Mapping[str, str]) -> bool:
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


def estimate_tokens(text: str) -> int:
    """Count a token for every four bytes, the rule of thumb for English."""
    return math.ceil(len(text.encode(errors="surrogatepass")) / 4)
