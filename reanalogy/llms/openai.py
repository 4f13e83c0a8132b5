"""A model behind any server that speaks OpenAI's chat protocol."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from reanalogy.errors import UserError
from reanalogy.llms.connection import DEFAULT_URL, Connection, is_overflow
from reanalogy.llms.protocol import LLM, Completion, Deliver, Failure
from reanalogy.llms.responses import FILTERED, read_signature
from reanalogy.migrations import repeats_old_replies
from reanalogy.utils.seeds import stable_seed
from reanalogy.utils.terminal import notice

# Open-ended, so that similar models reply differently. Editing them changes every fingerprint.
PROBES = (
    "Start a story about a lighthouse.",
    "Invent a strange animal, and describe it.",
    "Make up a proverb, and explain it.",
    "Name a new city, and say what it is known for.",
)
_PROBE_TOKENS = 32
_MIN_SHRUNK_TOKENS = 1024
_MAX_FAILURES_IN_A_ROW = 20  # after their retries; by then the server or the settings are at fault

# Servers share no error codes, so only their messages say what was wrong.
_UNSUPPORTED = re.compile("support|unknown|unrecogni[sz]ed|deprecated|not (permitted|allowed)")
_TOO_MANY_TOKENS = re.compile("token|context|too long")
_CAUSED_BY_PROMPT = re.compile(f"context|too long|{FILTERED}", re.IGNORECASE)


class _Sampling(NamedTuple):
    """The fields of a request that a server may refuse."""

    limit_name: str  # OpenAI's newer models refuse max_tokens, and many servers know no other name
    max_tokens: int
    temperature: float | None

    def fields(self) -> dict[str, Any]:
        temperature = {} if self.temperature is None else {"temperature": self.temperature}
        return {self.limit_name: self.max_tokens, **temperature}

    def fallback(self, refusal: str, shrink_to_fit: bool) -> "_Sampling | None":
        """Return the fields to try after the error message `refusal`, or None if none help."""
        unsupported = _UNSUPPORTED.search(refusal)
        wrong_name = "max_completion_tokens" in refusal or (unsupported and "max_tokens" in refusal)
        if wrong_name and self.limit_name == "max_tokens":
            return self._replace(limit_name="max_completion_tokens")
        # A temperature above 1 may just be out of range, which the user must fix.
        may_drop = self.temperature is not None and (unsupported or self.temperature <= 1)
        if may_drop and "temperature" in refusal:
            return self._replace(temperature=None)
        may_shrink = shrink_to_fit and self.max_tokens > _MIN_SHRUNK_TOKENS
        if may_shrink and _TOO_MANY_TOKENS.search(refusal):
            return self._replace(max_tokens=self.max_tokens // 2)
        return None


@dataclass(eq=False, kw_only=True)
class OpenAILLM(LLM):
    """With `shrink_to_fit`, `max_tokens` is halved for a request that the server finds too long."""

    base_url: str | None
    api_key_env: str | None
    extra_body: Mapping[str, Any]
    concurrency: int
    retries: int
    timeout: float

    def __post_init__(self) -> None:
        self._server = Connection(self.base_url, self.api_key_env, self.retries, self.timeout)
        name = "max_completion_tokens" if self._server.address == DEFAULT_URL else "max_tokens"
        self._sampling = _Sampling(name, self.max_tokens, self.temperature)
        self._fields: dict[str, Any] = {"model": self.model}
        if self.extra_body:
            self._fields["extra_body"] = dict(self.extra_body)
        self._has_replied, self._failures_in_a_row = False, 0
        self.metadata = {"model": None, "temperature": self.temperature}
        self.identity = {"server": self._server.address, **self._fields, **self._sampling.fields()}
        if self.temperature != 0:
            self.identity["seed"] = self.seed  # so that a new seed asks afresh
        if self.system_prompt:
            self.identity["system_prompt"] = self.system_prompt

    def complete(self, prompts: Sequence[str], deliver: Deliver, stop: Callable[[], bool]) -> None:
        if overflowed := self._ask_all(prompts, deliver, stop, self.concurrency):
            self._ask_all(overflowed, deliver, stop, workers=1)

    def fingerprint(self, known: Sequence[str]) -> str:
        return self._server.run(lambda: self._fingerprint(known))

    def is_author(self, replies: Mapping[str, str]) -> bool:
        def ask(prompt: str) -> str:
            outcome, _ = self._server.run(lambda: self._ask(prompt, self._sampling))
            return outcome.text if isinstance(outcome, Completion) else ""

        is_snapshot = self._server.is_openai and self.metadata["model"] == self.model
        return is_snapshot or repeats_old_replies(replies, ask)

    async def _fingerprint(self, known: Sequence[str]) -> str:
        """Join a hash of what the server reports with a hash of its reply to each probe."""
        first = await self._probe(PROBES[0])
        name = self.metadata["model"] or ""
        listing = await self._server.describe(self.model, name)
        reported = f"{stable_seed(name, listing):x}"
        if self._server.is_openai:  # it names its snapshots
            return reported
        # Even at temperature 0, batching changes some replies. So one match is enough.
        candidates = [each for each in known if each.startswith(f"{reported}:")]
        hashes: list[str] = []
        for prompt in PROBES:
            hashes.append(await self._probe(prompt) if hashes else first)
            for candidate in candidates:
                if candidate.split(":")[len(hashes)] == hashes[-1]:
                    return candidate
        # A server that can't repeat its own replies is known only by what it reports.
        if candidates and not {await self._probe(prompt) for prompt in PROBES} & set(hashes):
            return candidates[-1]
        return ":".join([reported, *hashes])

    async def _probe(self, prompt: str) -> str:
        """Return a hash of the model's reply at temperature 0."""
        for limit in (_PROBE_TOKENS, self.max_tokens):  # a reasoning model may refuse the first
            sampling = self._sampling._replace(max_tokens=limit, temperature=0.0)
            outcome, body = await self._ask(prompt, sampling)
            if isinstance(outcome, Completion) or outcome.transient:
                break
        if isinstance(outcome, Failure):
            raise UserError(f"A first request to {self.model} failed: {_with_advice(outcome)}")
        return f"{stable_seed(read_signature(body)):x}"

    def _ask_all(
        self, prompts: Sequence[str], deliver: Deliver, stop: Callable[[], bool], workers: int
    ) -> list[str]:
        """Deliver each outcome, but return the prompts that overflowed the server's context."""
        queue = (p for p in prompts if not (self._server.interrupted.is_set() or stop()))
        overflowed: list[str] = []

        async def work() -> None:
            with closing(queue):  # so that after an error, the other workers start no new call
                for prompt in queue:
                    outcome, _ = await self._ask(prompt, self._sampling)
                    if workers > 1 and is_overflow(outcome):
                        overflowed.append(prompt)
                        continue
                    deliver(prompt, outcome)
                    if isinstance(outcome, Completion):
                        self._has_replied, self._failures_in_a_row = True, 0
                    else:
                        self._count_failure(outcome)

        self._server.run(work, workers)
        return overflowed

    async def _ask(self, prompt: str, sampling: _Sampling) -> tuple[Completion | Failure, str]:
        """Return the outcome and the response's body, changing any fields that are refused."""
        has_own_temperature = sampling.temperature == self._sampling.temperature  # a probe may not
        while True:
            request = {"messages": self.messages(prompt), **self._fields, **sampling.fields()}
            outcome, body = await self._server.chat(request, sampling.max_tokens)
            if isinstance(outcome, Completion):
                break
            fallback = sampling.fallback(outcome.reason.lower(), self.shrink_to_fit)
            if not fallback or outcome.transient or is_overflow(outcome):
                return replace(outcome, reason=self._server.excerpt(outcome.reason)), body
            sampling = fallback
        if reported := json.loads(body).get("model"):
            self._require_same_model(str(reported))
        if has_own_temperature:
            self._keep(sampling)
        return replace(outcome, text=self._server.redact(outcome.text)), body

    def _keep(self, sampling: _Sampling) -> None:
        """Use the fields that worked from now on, except the limit, which depends on the prompt."""
        if sampling.temperature is None and self._sampling.temperature is not None:
            notice(
                f"{self.model} refuses llm.temperature={self.temperature}, so it runs at the "
                "server's own, and its replies may be random."
            )
        self._sampling = sampling._replace(max_tokens=self.max_tokens)
        self.metadata["temperature"] = sampling.temperature

    def _count_failure(self, failure: Failure) -> None:
        """Stop the run after many failures in a row that aren't the prompts' fault."""
        if failure.transient or not (self._has_replied or _CAUSED_BY_PROMPT.search(failure.reason)):
            self._failures_in_a_row += 1
            if self._failures_in_a_row == _MAX_FAILURES_IN_A_ROW:
                problem = f"{_MAX_FAILURES_IN_A_ROW} requests in a row to {self.model} failed"
                raise UserError(f"{problem}: {_with_advice(failure)}")

    def _require_same_model(self, reported: str) -> None:
        self.metadata["model"] = self.metadata["model"] or reported
        if reported != self.metadata["model"]:
            raise UserError(
                f"{self.model} was answered by {self.metadata['model']} and then by {reported}. "
                "Launch again once the server keeps to one model."
            )


def _with_advice(failure: Failure) -> str:
    when_down = "Launch again once the server has recovered, or with a lower llm.concurrency."
    return f"{failure.reason}. {when_down if failure.transient else 'Check the llm settings.'}"
