"""All that the suites know about a pretrained model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol


@dataclass(frozen=True)
class Completion:
    text: str
    truncated: bool = False
    prompt_tokens: int = 0
    reply_tokens: int = 0


@dataclass(frozen=True)
class Failure:
    """No reply came. That says nothing about the model, so it is neither scored nor kept."""

    reason: str
    passing: bool = False  # whether it is the server's state, and not this prompt, that is at fault


Deliver = Callable[[str, Completion | Failure], None]


class LLM(Protocol):
    @property
    def identity(self) -> Mapping[str, Any]:
        """The model, and every setting that can change its replies. It holds no secret."""

    def complete(self, prompts: Sequence[str], deliver: Deliver) -> None:
        """Deliver each prompt with its outcome as soon as that is known, from any thread."""
