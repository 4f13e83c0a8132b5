"""The connection to a server: its address, the credentials that it may see, and a deadline."""

import asyncio
import os
import re
from typing import Any

from reanalogy.errors import UserError
from reanalogy.llms.responses import CONTEXT_FULL

try:
    import openai
except ImportError:
    raise UserError("llm=openai needs its client: pip install 'reanalogy[llm]'") from None

DEFAULT_URL = "https://api.openai.com/v1"

_OPENAI = re.compile(r"https://([a-z]+\.)?api\.openai\.com(/.*)?")  # or a region, such as eu
_PUBLIC_HEADER = re.compile(r"host|accept.*|content-(type|length)|user-agent|x-stainless-.*")


class Connection:
    """Only OpenAI gets the `OPENAI_*` credentials. Others get the key in `api_key_env`, if any."""

    def __init__(
        self, base_url: str | None, api_key_env: str | None, retries: int, timeout: float
    ) -> None:
        url = base_url or os.environ.get("OPENAI_BASE_URL") or DEFAULT_URL
        self._url = openai.AsyncOpenAI(base_url=url, api_key="none").base_url
        self.address = str(self._url.copy_with(userinfo=b"", query=None)).rstrip("/")
        self.is_openai = bool(_OPENAI.fullmatch(self.address))
        self.key_env = api_key_env or ("OPENAI_API_KEY" if self.is_openai else None)
        self.key = os.environ.get(self.key_env, "").strip() if self.key_env else ""
        if not (self.key.isascii() and self.key.isprintable()):
            raise UserError(f"{self.key_env} holds a character that no API key has. Set it again.")
        self._retries, self._timeout = retries, timeout

    def client(self) -> openai.AsyncOpenAI:
        key = self.key or "none"
        http = _HttpClient(self._timeout, only_key=None if self.is_openai else key)
        return openai.AsyncOpenAI(
            base_url=self._url,
            api_key=key,
            max_retries=self._retries,
            timeout=None,
            http_client=http,
        )

    def without_key(self, text: str) -> str:
        """Servers may echo it. A short one is a placeholder, which could be any word of a reply."""
        return text.replace(self.key, "[key]") if len(self.key) >= 12 else text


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
        async with asyncio.timeout(self._deadline):  # httpx's own starts again with each byte
            response = await super().send(request, **options)
        if response.is_error and CONTEXT_FULL.search(response.text):
            response.headers["x-should-retry"] = "false"  # it would collide again
        return response
