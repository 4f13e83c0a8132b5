"""A model behind any server that speaks OpenAI's chat protocol."""

import asyncio
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from threading import Event
from typing import Any

from reanalogy.errors import UserError
from reanalogy.llms.protocol import Completion, Deliver, Failure, chat, estimate_tokens
from reanalogy.llms.requests import Request
from reanalogy.llms.responses import FILTERED, read_error, read_response
from reanalogy.terminal import notice

_FAILURES_IN_A_ROW = 20  # after their retries; by then the server or the settings are at fault
_PROMPTS_FAULT = re.compile(f"context|too long|{FILTERED}", re.IGNORECASE)
_WHEN_DOWN = "Launch again once the server is well, or with a lower llm.concurrency."
_TIMED_OUT = Failure("it timed out; llm.timeout sets the limit", passing=True)


class OpenAILLM:
    """With `shrink_to_fit`, `max_tokens` is halved for a request that the server finds too long."""

    def __init__(
        self,
        model: str,
        *,
        base_url: str | None,
        api_key_env: str,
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
        try:
            import openai
        except ImportError:
            raise UserError("llm=openai needs its client: pip install 'reanalogy[llm]'") from None
        self._key, self._key_env = os.environ.get(api_key_env, "").strip(), api_key_env
        if not (self._key.isascii() and self._key.isprintable()):
            raise UserError(f"{api_key_env} holds a character that no API key has. Set it again.")
        self._client = openai.AsyncOpenAI(
            base_url=base_url, api_key=self._key or "none", max_retries=retries, timeout=None
        )
        url = self._client.base_url
        self._server = str(url.copy_with(userinfo=b"", query=None)).rstrip("/")
        self._official = url.host == "api.openai.com"
        limit_name = "max_completion_tokens" if self._official else "max_tokens"
        self._request = Request(limit_name, max_tokens, temperature)
        self._fields: dict[str, Any] = {"model": model}
        if extra_body:
            self._fields["extra_body"] = dict(extra_body)
        self.max_tokens, self._shrink_to_fit = max_tokens, shrink_to_fit
        self._model, self._system_prompt = model, system_prompt
        self._concurrency, self._retries, self._timeout = concurrency, retries, timeout
        self._reached, self._answered, self._failures = False, False, 0
        self._notice_once = cache(notice)
        self.identity = {"server": self._server, **self._fields, **self._request.fields}
        self.identity |= {} if temperature == 0 else {"seed": seed}  # so a new seed asks afresh
        self.identity |= {"system_prompt": system_prompt} if system_prompt else {}

    def complete(
        self, prompts: Sequence[str], deliver: Deliver, stopped: Callable[[], bool] = lambda: False
    ) -> None:
        if self._official and not self._key:
            raise UserError(f"Set {self._key_env} to your API key, or llm.base_url to your server.")
        ended = Event()
        waiting = (prompt for prompt in prompts if not (ended.is_set() or stopped()))

        async def ask_all() -> None:
            async with self._client.with_options(http_client=_bounded(self._timeout)) as client:
                workers = [self._work(client, waiting, deliver) for _ in range(self._concurrency)]
                tasks = list(map(asyncio.create_task, workers))
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
                ended.set()
                await asyncio.gather(*tasks, return_exceptions=True)
                for task in done:
                    task.result()

        # In a thread, so that the calls under way at a Ctrl-C are finished and kept too.
        with ThreadPoolExecutor(1) as thread:
            try:
                thread.submit(asyncio.run, ask_all()).result()
            finally:
                ended.set()

    def count_tokens(self, text: str) -> int:
        return estimate_tokens(text)

    def count_prompt_tokens(self, prompt: str) -> int:
        return estimate_tokens((self._system_prompt or "") + prompt)

    def close(self) -> None:
        """The model is the server's, and `complete` closes its own connections."""

    async def _work(self, client: Any, prompts: Iterator[str], deliver: Deliver) -> None:
        for prompt in prompts:
            request = self._request
            while isinstance(outcome := await self._outcome(client, request, prompt), Failure):
                amended = request.amended(outcome.reason, self._shrink_to_fit)
                if outcome.passing or not amended:
                    break
                request = amended
            deliver(prompt, outcome)
            if isinstance(outcome, Completion):
                self._answered, self._failures = True, 0
                self._adopt(request)
            elif outcome.passing or not (self._answered or _PROMPTS_FAULT.search(outcome.reason)):
                self._failures += 1
                if self._failures == _FAILURES_IN_A_ROW:
                    advice = _WHEN_DOWN if outcome.passing else "Check the llm settings."
                    raise UserError(
                        f"{self._failures} requests in a row to {self._model} failed: "
                        f"{outcome.reason}. {advice}"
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

    async def _outcome(self, client: Any, request: Request, prompt: str) -> Completion | Failure:
        """The client retries HTTP errors, and honours `Retry-After`. The rest is retried here."""
        import openai

        fields = {"messages": chat(prompt, self._system_prompt), **self._fields, **request.fields}
        for attempt in range(self._retries + 1):
            await asyncio.sleep(min(2**attempt - 1, 32) / 4)
            try:
                response = await client.chat.completions.with_raw_response.create(**fields)
            except openai.APIStatusError as error:
                return self._refusal(error.status_code, error.response.text)
            except openai.APIConnectionError as error:
                if isinstance(error.__cause__, TimeoutError):  # older clients wrap and retry it
                    return _TIMED_OUT
                if not self._reached:
                    raise UserError(f"Can't reach {self._server}. Check llm.base_url.") from None
                return Failure("the connection was lost", passing=True)
            except TimeoutError:
                outcome: Completion | Failure = _TIMED_OUT
                continue
            self._reached, outcome = True, read_response(response.http_response.text)
            if isinstance(outcome, Completion):
                return replace(outcome, text=self._without_key(outcome.text))
            outcome = replace(outcome, reason=self._quoted(outcome.reason))
            if not outcome.passing:
                break
        return outcome

    def _refusal(self, status: int, body: str) -> Failure:
        self._reached = True
        reason = self._quoted(f"the server said {status}: {read_error(body)}")
        if status in (401, 403):
            raise UserError(f"{self._server}: {reason}. Check {self._key_env}.")
        if status == 404:
            advice = "Check llm.model, and llm.base_url, which usually ends in /v1."
            raise UserError(f"{self._model} at {self._server}: {reason}. {advice}")
        return Failure(reason, passing=status == 429 or status >= 500)

    def _quoted(self, reason: str) -> str:
        return " ".join(self._without_key(reason).split())[:300].rstrip(".:")

    def _without_key(self, text: str) -> str:
        """Servers may echo it. A short one is a placeholder, which could be any word of a reply."""
        return text.replace(self._key, "[key]") if len(self._key) >= 12 else text


def _bounded(timeout: float) -> Any:
    """An HTTP client with a deadline. Its own time-outs start again with each byte that arrives."""
    import openai

    class Bounded(openai.DefaultAsyncHttpxClient):
        async def send(self, *arguments: Any, **options: Any) -> Any:
            async with asyncio.timeout(timeout):
                return await super().send(*arguments, **options)

    return Bounded()
