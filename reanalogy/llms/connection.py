"""HTTP requests to a server that speaks OpenAI's protocol: credentials, retries and errors."""

import asyncio
import os
import re
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import Any, TypeVar

from reanalogy.errors import UserError
from reanalogy.llms.protocol import Completion, Failure, Unreachable
from reanalogy.llms.responses import CONTEXT_FULL, read_error, read_response
from reanalogy.settings import flattened

try:
    import openai
except ImportError:
    raise UserError("llm=openai needs its client: pip install 'reanalogy[llm]'") from None

T = TypeVar("T")

DEFAULT_URL = "https://api.openai.com/v1"

_OPENAI = re.compile(r"https://([a-z]+\.)?api\.openai\.com(/.*)?")  # or a region, such as eu
_PUBLIC_HEADER = re.compile(r"host|accept.*|content-(type|length)|user-agent|x-stainless-.*")
# Other fields of a listed model, such as `created`, change while the weights don't.
_WEIGHTS_FIELDS = ("root", "parent", "digest", "meta.n_params", "meta.size")
_TIMED_OUT = Failure("it timed out; llm.timeout sets the limit", transient=True)


class Connection:
    """Only OpenAI gets the `OPENAI_*` credentials. Others get the key in `api_key_env`, if any."""

    def __init__(
        self, base_url: str | None, api_key_env: str | None, retries: int, timeout: float
    ) -> None:
        url = base_url or os.environ.get("OPENAI_BASE_URL") or DEFAULT_URL
        self._client = openai.AsyncOpenAI(
            base_url=url, api_key="none", max_retries=retries, timeout=None
        )
        self.address = str(self._client.base_url.copy_with(userinfo=b"", query=None)).rstrip("/")
        self.is_openai = bool(_OPENAI.fullmatch(self.address))
        self._key_env = api_key_env or ("OPENAI_API_KEY" if self.is_openai else None)
        self._key = os.environ.get(self._key_env, "").strip() if self._key_env else ""
        if not (self._key.isascii() and self._key.isprintable()):
            raise UserError(f"{self._key_env} holds a character that no API key has. Set it again.")
        self._timeout, self._has_responded = timeout, False
        self.interrupted = Event()

    def run(self, job: Callable[[], Awaitable[T]], workers: int = 1) -> T:
        """Run `workers` copies of `job` to their end in a thread, and return the first's result.

        Ctrl-C sets `interrupted` and waits, so that replies already paid for are kept.
        """
        if self.is_openai and not self._key:
            message = f"Set {self._key_env} to your API key, or llm.base_url to your server."
            raise Unreachable(message)

        async def connected() -> T:
            key = self._key or "none"
            async with _HttpClient(self._timeout, None if self.is_openai else key) as http:
                self._client = self._client.with_options(api_key=key, http_client=http)
                tasks = [asyncio.ensure_future(job()) for _ in range(workers)]
                await asyncio.gather(*tasks, return_exceptions=True)
                results = [task.result() for task in tasks]  # raises a worker's error
                return results[0]

        self.interrupted.clear()
        with ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(asyncio.run, connected()).result()
            finally:
                self.interrupted.set()

    async def describe(self, *names: str) -> str:
        """Return what the server's list of models, if any, says about these models' weights."""
        try:
            listing = await self._client.with_options(max_retries=0).models.with_raw_response.list()
            models = listing.http_response.json()["data"]
            found = [dict(flattened(model)) for model in models if model["id"] in names]
        except (openai.APIError, TimeoutError, ValueError, TypeError, LookupError, RecursionError):
            return ""
        return " ".join(str(each[key]) for each in found for key in _WEIGHTS_FIELDS if key in each)

    async def chat(self, request: dict[str, Any], limit: int) -> tuple[Completion | Failure, str]:
        """Return the outcome of a request for up to `limit` tokens, and the response's body."""
        # The client retries HTTP errors. This loop retries time-outs, and errors sent with a 200.
        for attempt in range(self._client.max_retries + 1):
            await asyncio.sleep(min(2**attempt - 1, 32) / 4)
            try:
                response = await self._client.chat.completions.with_raw_response.create(**request)
            except openai.APIStatusError as error:
                return self._status_failure(error, request["model"]), ""
            except openai.APIConnectionError as error:
                if isinstance(error.__cause__, TimeoutError):  # older clients wrap and retry it
                    return _TIMED_OUT, ""
                if not self._has_responded:
                    raise Unreachable(f"Can't reach {self.address}. Check llm.base_url.") from None
                return Failure("the connection was lost", transient=True), ""
            except TimeoutError:
                outcome: Completion | Failure = _TIMED_OUT
                continue
            self._has_responded, body = True, response.http_response.text
            outcome = read_response(body, limit)
            if isinstance(outcome, Completion) or not outcome.transient or is_overflow(outcome):
                return outcome, body
        return outcome, ""

    def redact(self, text: str) -> str:
        """Hide the key, which servers may echo. A short key is a placeholder, so it stays."""
        return text.replace(self._key, "[key]") if len(self._key) >= 12 else text

    def excerpt(self, text: str) -> str:
        """Return a server's text as one short, redacted line, for an error message."""
        return " ".join(self.redact(text).split())[:300].rstrip(".:")

    def _status_failure(self, error: openai.APIStatusError, model: str) -> Failure:
        """Return the failure for an error status, or raise if no other request can succeed."""
        self._has_responded, response, status = True, error.response, error.status_code
        message = read_error(error.body or response.text)
        reason = self.excerpt(f"the server said {status}: {message}")
        if response.is_redirect:
            target = self.excerpt(response.headers.get("location", "another address"))
            advice = f"It redirects to {target}; if you trust that, set llm.base_url to match."
        elif status in (401, 403) and self._key_env:
            advice = f"Check {self._key_env}."
        elif status in (401, 403):
            advice = "No key was sent. Name the variable that holds it: llm.api_key_env=NAME."
        elif status == 404:
            advice = "Check llm.model, and llm.base_url, which usually ends in /v1."
        else:
            return Failure(reason, transient=status == 429 or status >= 500)
        raise UserError(f"{model} at {self.address}: {reason}. {advice}")


def is_overflow(outcome: Completion | Failure) -> bool:
    """Return whether the request failed because concurrent ones filled the server's context."""
    return isinstance(outcome, Failure) and bool(CONTEXT_FULL.search(outcome.reason))


class _HttpClient(openai.DefaultAsyncHttpxClient):
    """With `only_key`, that key replaces every header that `openai` took from the environment."""

    def __init__(self, deadline: float, only_key: str | None) -> None:
        super().__init__(follow_redirects=False)  # a redirect would carry headers to another host
        self._deadline, self._only_key = deadline, only_key

    async def send(self, request: Any, **options: Any) -> Any:
        if self._only_key:
            for name in [name for name in request.headers if not _PUBLIC_HEADER.fullmatch(name)]:
                del request.headers[name]
            request.headers["Authorization"] = f"Bearer {self._only_key}"
        async with asyncio.timeout(self._deadline):  # httpx's timeout restarts with each byte
            response = await super().send(request, **options)
        if response.is_error and CONTEXT_FULL.search(response.text):
            response.headers["x-should-retry"] = "false"  # it would overflow again
        return response
