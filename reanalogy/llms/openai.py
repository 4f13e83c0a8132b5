"""A model behind any server that speaks OpenAI's chat protocol."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial
from threading import Event
from typing import Any, TypeVar

from reanalogy.errors import UserError
from reanalogy.llms.connection import DEFAULT_URL, Connection, openai
from reanalogy.llms.fingerprints import PROBE_TOKENS, PROBES, are_repeats, recognise
from reanalogy.llms.protocol import Completion, Deliver, Failure, Unreachable, chat, estimate_tokens
from reanalogy.llms.requests import Request
from reanalogy.llms.responses import (
    CONTEXT_FULL,
    FILTERED,
    read_error,
    read_listing,
    read_response,
    read_signature,
)
from reanalogy.utils.seeds import stable_seed
from reanalogy.utils.terminal import notice

T = TypeVar("T")

_FAILURES_IN_A_ROW = 20  # after their retries; by then the server or the settings are at fault
_PROMPTS_FAULT = re.compile(f"context|too long|{FILTERED}", re.IGNORECASE)
_TIMED_OUT = Failure("it timed out; llm.timeout sets the limit", transient=True)


class OpenAILLM:
    """With `shrink_to_fit`, `max_tokens` is halved for a request that the server finds too long."""

    def __init__(
        self,
        model: str,
        *,
        base_url: str | None,
        api_key_env: str | None,
        temperature: float | None,
        max_tokens: int,
        extra_body: Mapping[str, Any],
        concurrency: int,
        retries: int,
        timeout: float,
        seed: int,
        system_prompt: str | None = None,
        shrink_to_fit: bool = False,
    ) -> None:
        self._server = Connection(base_url, api_key_env, retries, timeout)
        is_default = self._server.address == DEFAULT_URL
        limit_name = "max_completion_tokens" if is_default else "max_tokens"
        self._request = Request(limit_name, max_tokens, temperature)
        self._fields: dict[str, Any] = {"model": model}
        if extra_body:
            self._fields["extra_body"] = dict(extra_body)
        self.max_tokens, self._shrink_to_fit = max_tokens, shrink_to_fit
        self._model, self._system_prompt = model, system_prompt
        self._concurrency, self._retries = concurrency, retries
        self._reached, self._answered, self._failures = False, False, 0
        self._reported_model = ""
        self._cancelled, self._notice_once = Event(), cache(notice)
        self.identity = {"server": self._server.address, **self._fields, **self._request.fields}
        self.identity |= {} if temperature == 0 else {"seed": seed}  # so a new seed asks afresh
        self.identity |= {"system_prompt": system_prompt} if system_prompt else {}

    @property
    def metadata(self) -> dict[str, Any]:
        return {"model": self._reported_model or None, "temperature": self._request.temperature}

    def fingerprint(self, known: Sequence[str]) -> str:
        async def identify(client: Any) -> str:
            first = await self._probe(client, PROBES[0])
            listing = await self._listing(client)
            reported = f"{stable_seed(self._reported_model, listing):x}"
            if self._server.is_openai:  # it names its snapshots
                return reported
            return await recognise(reported, first, partial(self._probe, client), known)

        return self._run(identify)

    def is_author(self, replies: Mapping[str, Completion]) -> bool:
        """Whether the name is a snapshot of OpenAI's, or the model repeats its longest replies."""
        if self._server.is_openai and self._reported_model == self._model:
            return True
        prompts = sorted(replies, key=lambda prompt: -len(replies[prompt].text))
        pairs: list[tuple[str, str]] = []

        def compare(prompt: str, fresh: Completion | Failure) -> None:
            pairs.append((replies[prompt].text, "" if isinstance(fresh, Failure) else fresh.text))

        self._ask_all(prompts[:8], compare, lambda: len(pairs) > 2 and are_repeats(pairs), 1)
        return are_repeats(pairs)

    def complete(
        self, prompts: Sequence[str], deliver: Deliver, stopped: Callable[[], bool] = lambda: False
    ) -> None:
        if overflowed := self._ask_all(prompts, deliver, stopped, self._concurrency):
            self._ask_all(overflowed, deliver, stopped, workers=1)

    def count_tokens(self, text: str) -> int:
        return estimate_tokens(text)

    def count_prompt_tokens(self, prompt: str) -> int:
        return estimate_tokens((self._system_prompt or "") + prompt)

    def close(self) -> None:
        """The model is the server's, and each call closes its own connections."""

    def _run(self, job: Callable[[Any], Awaitable[T]]) -> T:
        """Run `job(client)` in a thread, so that the calls under way at a Ctrl-C are kept."""
        if self._server.is_openai and not self._server.key:
            key_env = self._server.key_env
            raise Unreachable(f"Set {key_env} to your API key, or llm.base_url to your server.")

        async def connected() -> T:
            async with self._server.client() as client:
                return await job(client)

        self._cancelled.clear()
        with ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(asyncio.run, connected()).result()
            finally:
                self._cancelled.set()

    def _ask_all(
        self, prompts: Sequence[str], deliver: Deliver, stopped: Callable[[], bool], workers: int
    ) -> list[str]:
        """Return the prompts that found the server's context filled by those asked with them."""
        waiting: Iterator[str] = (p for p in prompts if not (self._cancelled.is_set() or stopped()))
        overflowed: list[str] = []

        async def work(client: Any) -> None:
            for prompt in waiting:
                outcome, request, _ = await self._ask(client, self._request, prompt)
                if workers > 1 and isinstance(outcome, Failure) and _overflowed(outcome):
                    overflowed.append(prompt)
                    continue
                deliver(prompt, outcome)
                if isinstance(outcome, Completion):
                    self._answered, self._failures = True, 0
                    self._adopt(request)
                else:
                    self._count_failure(outcome)

        async def work_together(client: Any) -> None:
            tasks = [asyncio.create_task(work(client)) for _ in range(workers)]
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
            self._cancelled.set()
            await asyncio.gather(*tasks, return_exceptions=True)
            for task in done:
                task.result()

        self._run(work_together)
        return overflowed

    async def _probe(self, client: Any, prompt: str) -> str:
        for limit in (PROBE_TOKENS, self.max_tokens):  # a reasoning model may refuse the first
            request = replace(self._request, max_tokens=limit, temperature=0.0)
            outcome, request, body = await self._ask(client, request, prompt)
            if isinstance(outcome, Completion) or outcome.transient:
                break
        if isinstance(outcome, Failure):
            raise UserError(f"A first request to {self._model} failed: {_with_advice(outcome)}")
        if self._request.temperature == 0:
            self._adopt(replace(request, max_tokens=self.max_tokens))
        return f"{stable_seed(read_signature(body)):x}"

    async def _listing(self, client: Any) -> str:
        try:
            response = await client.with_options(max_retries=0).models.with_raw_response.list()
        except (openai.APIError, TimeoutError):  # not every server has the list
            return ""
        return read_listing(response.http_response.text, (self._model, self._reported_model))

    def _count_failure(self, failure: Failure) -> None:
        if failure.transient or not (self._answered or _PROMPTS_FAULT.search(failure.reason)):
            self._failures += 1
            if self._failures == _FAILURES_IN_A_ROW:
                raise UserError(
                    f"{self._failures} requests in a row to {self._model} failed: "
                    f"{_with_advice(failure)}"
                )

    def _adopt(self, request: Request) -> None:
        """Later requests take the form that worked. How many tokens fit depends on the prompt."""
        if request.temperature is None and self._request.temperature is not None:
            self._notice_once(
                f"{self._model} refuses llm.temperature={self._request.temperature}, so it runs at "
                "the server's own, and its replies may be random."
            )
        if request.max_tokens < self.max_tokens:
            self._notice_once(
                f"{self._model} refuses the suite's {self.max_tokens:,} tokens for some replies, "
                f"which get {request.max_tokens:,}."
            )
        self._request = replace(request, max_tokens=self.max_tokens)

    async def _ask(
        self, client: Any, request: Request, prompt: str
    ) -> tuple[Completion | Failure, Request, str]:
        """Return the outcome, the request as the server last got it, and the response's body."""
        while True:
            outcome, body = await self._send(client, request, prompt)
            if isinstance(outcome, Completion):
                self._require_same_model(str(json.loads(body).get("model") or ""))
                return replace(outcome, text=self._server.without_key(outcome.text)), request, body
            amended = request.amended(outcome.reason, self._shrink_to_fit)
            if outcome.transient or _overflowed(outcome) or not amended:
                return replace(outcome, reason=self._quoted(outcome.reason)), request, body
            request = amended

    async def _send(
        self, client: Any, request: Request, prompt: str
    ) -> tuple[Completion | Failure, str]:
        """The client retries HTTP errors, and honours `Retry-After`. The rest is retried here."""
        fields = {"messages": chat(prompt, self._system_prompt), **self._fields, **request.fields}
        for attempt in range(self._retries + 1):
            await asyncio.sleep(min(2**attempt - 1, 32) / 4)
            try:
                response = await client.chat.completions.with_raw_response.create(**fields)
            except openai.APIStatusError as error:
                return self._refusal(error.response), ""
            except openai.APIConnectionError as error:
                if isinstance(error.__cause__, TimeoutError):  # older clients wrap and retry it
                    return _TIMED_OUT, ""
                if not self._reached:
                    address = self._server.address
                    raise Unreachable(f"Can't reach {address}. Check llm.base_url.") from None
                return Failure("the connection was lost", transient=True), ""
            except TimeoutError:
                outcome: Completion | Failure = _TIMED_OUT
                continue
            self._reached, body = True, response.http_response.text
            outcome = read_response(body, request.max_tokens)
            if isinstance(outcome, Completion) or not outcome.transient or _overflowed(outcome):
                return outcome, body
        return outcome, ""

    def _require_same_model(self, reported: str) -> None:
        self._reported_model = self._reported_model or reported
        if reported not in ("", self._reported_model):
            raise UserError(
                f"{self._model} was answered by {self._reported_model} and then by {reported}. "
                "Launch again once the server keeps to one model."
            )

    def _refusal(self, response: Any) -> Failure:
        self._reached, status = True, response.status_code
        reason = self._quoted(f"the server said {status}: {read_error(response.text)}")
        if response.is_redirect:
            target = self._quoted(response.headers.get("location", "another address"))
            advice = f"It redirects to {target}; if you trust that, set llm.base_url to match."
        elif status in (401, 403) and self._server.key_env:
            advice = f"Check {self._server.key_env}."
        elif status in (401, 403):
            advice = "No key was sent. Name the variable that holds it: llm.api_key_env=NAME."
        elif status == 404:
            advice = "Check llm.model, and llm.base_url, which usually ends in /v1."
        else:
            return Failure(reason, transient=status == 429 or status >= 500)
        raise UserError(f"{self._model} at {self._server.address}: {reason}. {advice}")

    def _quoted(self, reason: str) -> str:
        return " ".join(self._server.without_key(reason).split())[:300].rstrip(".:")


def _overflowed(failure: Failure) -> bool:
    return bool(CONTEXT_FULL.search(failure.reason))


def _with_advice(failure: Failure) -> str:
    when_down = "Launch again once the server is well, or with a lower llm.concurrency."
    return f"{failure.reason}. {when_down if failure.transient else 'Check the llm settings.'}"
