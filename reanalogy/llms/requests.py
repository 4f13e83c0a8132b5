"""The limit and temperature of a chat request, and what to try when a server refuses them."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

_UNKNOWN = re.compile("support|unknown|unrecogni[sz]ed|deprecated|not (permitted|allowed)", re.I)
_TOO_MANY_TOKENS = re.compile("token|context|too long", re.I)
_FEWEST_TOKENS = 1024


@dataclass(frozen=True)
class Request:
    limit_name: str  # OpenAI's newer models refuse the old one, and many servers know no other
    max_tokens: int
    temperature: float | None

    @property
    def fields(self) -> dict[str, Any]:
        temperature = {} if self.temperature is None else {"temperature": self.temperature}
        return {self.limit_name: self.max_tokens, **temperature}

    def amended(self, refusal: str, shrink_to_fit: bool) -> Self | None:
        """The request without what the server objects to, or None if nothing here would help."""
        unknown = _UNKNOWN.search(refusal)
        if self.limit_name == "max_tokens" and (
            "max_completion_tokens" in refusal or (unknown and "max_tokens" in refusal)
        ):
            return replace(self, limit_name="max_completion_tokens")
        about_temperature = "temperature" in refusal.lower()
        # One above 1 may just be out of range, and that is for the user to mend.
        if (
            about_temperature
            and self.temperature is not None
            and (unknown or self.temperature <= 1)
        ):
            return replace(self, temperature=None)
        if shrink_to_fit and _TOO_MANY_TOKENS.search(refusal) and self.max_tokens > _FEWEST_TOKENS:
            return replace(self, max_tokens=self.max_tokens // 2)
        return None
