"""A model behind any server that speaks OpenAI's chat protocol."""

import os
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any

from reanalogy.errors import UserError
from reanalogy.llms.protocol import Completion, Deliver, Failure

_FAILURES_IN_A_ROW = 20  # after their retries; by then the server or the settings are at fault
_TOO_LONG = re.compile("context|too long", re.IGNORECASE)
_WHEN_DOWN = "Launch again once the server is well, or with a lower llm.concurrency."


class OpenAILLM:
    """The client does the retrying, with back-off, and honours `Retry-After`."""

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
    ) -> None:
        try:
            import openai
        except ImportError:
            raise UserError("llm=openai needs its client: pip install 'reanalogy[llm]'") from None
        self._key, self._key_env = os.environ.get(api_key_env, "").strip(), api_key_env
        if not (self._key.isascii() and self._key.isprintable()):
            raise UserError(f"{api_key_env} holds a character that no API key has. Set it again.")
        self._client = openai.OpenAI(
            base_url=base_url, api_key=self._key or "none", max_retries=retries, timeout=timeout
        )
        url = self._client.base_url
        self._server = str(url.copy_with(userinfo=b"", query=None)).rstrip("/")
        self._official = url.host == "api.openai.com"
        # OpenAI's newer models refuse the old name, and many other servers know no other.
        limit = "max_completion_tokens" if self._official else "max_tokens"
        self._request: dict[str, Any] = {"model": model, limit: max_tokens}
        if temperature is not None:
            self._request["temperature"] = temperature
        if extra_body:
            self._request["extra_body"] = dict(extra_body)
        self._concurrency, self._retries = concurrency, retries
        self._reached = False
        sampled = {} if temperature == 0 else {"seed": seed}  # so that a new seed asks afresh
        self.identity = {"server": self._server, **self._request, **sampled}

    def complete(self, prompts: Sequence[str], deliver: Deliver) -> None:
        if self._official and not self._key:
            raise UserError(f"Set {self._key_env} to your API key, or llm.base_url to your server.")

        def ask(prompt: str) -> Completion | Failure:
            outcome = self._outcome(prompt)
            deliver(prompt, outcome)  # here, so that calls in flight at a Ctrl-C are kept too
            return outcome

        pool, failures, answered = ThreadPoolExecutor(self._concurrency), 0, False
        try:
            for call in as_completed([pool.submit(ask, prompt) for prompt in prompts]):
                outcome = call.result()
                if isinstance(outcome, Completion):
                    failures, answered = 0, True
                # Prompts that are too long are each their own fault, and don't stop the others.
                elif outcome.passing or not (answered or _TOO_LONG.search(outcome.reason)):
                    failures += 1
                    if failures == _FAILURES_IN_A_ROW:
                        advice = _WHEN_DOWN if outcome.passing else "Check the llm settings."
                        raise UserError(
                            f"{failures} requests in a row failed: {outcome.reason}. {advice}"
                        )
        finally:
            pool.shutdown(cancel_futures=True)

    def _outcome(self, prompt: str) -> Completion | Failure:
        import openai

        try:
            for _ in range(self._retries + 1):  # the client takes an empty body for a success
                if completion := self._call(prompt):
                    return completion
            return Failure("the response held no reply", passing=True)
        except openai.APIStatusError as error:
            self._reached = True
            reason = self._without_key(error.message)[:300]
            if error.status_code in (401, 403):
                raise UserError(f"{self._server}: {reason}. Check {self._key_env}.") from None
            if error.status_code == 404:
                advice = "Check llm.model, and llm.base_url, which usually ends in /v1."
                raise UserError(f"{self._server}: {reason}. {advice}") from None
            return Failure(reason, passing=error.status_code == 429 or error.status_code >= 500)
        except openai.APITimeoutError:
            return Failure("it timed out; llm.timeout sets the limit", passing=True)
        except openai.APIConnectionError:
            if not self._reached:
                raise UserError(f"Can't reach {self._server}. Check llm.base_url.") from None
            return Failure("the connection was lost", passing=True)

    def _call(self, prompt: str) -> Completion | None:
        try:
            response = self._client.chat.completions.create(
                messages=[{"role": "user", "content": prompt}], **self._request
            )
            self._reached = True
            choice, usage = response.choices[0], response.usage
            if str(choice.finish_reason) in ("error", "abort"):
                return None
            return Completion(
                self._without_key(_text(choice.message.content or "")),
                truncated=choice.finish_reason == "length",
                prompt_tokens=(usage and usage.prompt_tokens) or 0,
                reply_tokens=(usage and usage.completion_tokens) or 0,
            )
        except (ValueError, AttributeError, TypeError, LookupError):
            return None

    def _without_key(self, text: str) -> str:
        """Servers may echo it. A short one is a placeholder, which could be any word of a reply."""
        return text.replace(self._key, "[key]") if len(self._key) >= 12 else text


def _text(content: Any) -> str:
    """Some servers send a list of parts, with the reasoning in parts of its own."""
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content if part["type"] == "text")
