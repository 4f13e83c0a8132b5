"""Reading the body of a response in OpenAI's chat protocol, which servers follow loosely."""

import json
import re
from collections import Counter
from typing import Any

from reanalogy.llms.protocol import Completion, Failure
from reanalogy.settings import flattened

FILTERED = "the server's content filter withheld the reply"
CONTEXT_FULL = re.compile("context size has been exceeded|space in the KV cache", re.IGNORECASE)

_CUT_OFF = re.compile("length|max_|context|limit", re.IGNORECASE)  # in a finish_reason


def read_response(body: str, max_tokens: int) -> Completion | Failure:
    """Return the outcome of a request whose status was 200."""
    try:
        return _outcome(json.loads(body), max_tokens)
    except (ValueError, AttributeError, TypeError, LookupError, RecursionError):
        return Failure(f"the response held no reply: {body.strip() or 'it was empty'}", True)


def read_error(error: Any) -> str:
    """Return the message of an error, which may be any JSON value."""
    if not (isinstance(error, dict) and error.get("message")):
        return error if isinstance(error, str) else json.dumps(error, ensure_ascii=False)
    message, parameter = str(error["message"]), str(error.get("param") or "")
    return message if parameter in message else f"{parameter}: {message}"


def read_signature(body: str) -> str:
    """Return the fields of a reply that one model on one server repeats at temperature 0."""
    response = json.loads(body)
    return str((response.get("system_fingerprint"), _content(response["choices"][0]["message"])))


def _outcome(response: dict[str, Any], max_tokens: int) -> Completion | Failure:
    choice = (response.get("choices") or [{}])[0]
    if error := response.get("error") or choice.get("error"):
        permanent = isinstance(error, dict) and (
            error.get("type") == "invalid_request_error" or error.get("code") in (400, "400")
        )
        return Failure(f"the server said: {read_error(error)}", transient=not permanent)
    prompt_tokens, reply_tokens, reasoning_tokens = _usage(response.get("usage"))
    ending = choice.get("finish_reason")
    if ending in ("error", "abort"):
        return Failure(f"the reply ended in '{ending}'", True, prompt_tokens, reply_tokens)
    if ending == "content_filter":
        return Failure(FILTERED, False, prompt_tokens, reply_tokens)
    message = choice["message"]
    text, reasoning = _content(message)
    if reasoning and not reasoning_tokens:
        reasoning_tokens = round(reply_tokens * len(reasoning) / len(reasoning + (text or "")))
    # Some servers say "stop" at the limit, go one token over it, or don't apply it to reasoning.
    at_limit = {reply_tokens, reply_tokens - reasoning_tokens} & {max_tokens, max_tokens + 1}
    truncated = bool(at_limit or _CUT_OFF.search(str(ending)))
    if text is None and not truncated:  # reasoning that used every token is scored, as wrong
        refusal = f", with the refusal: {message['refusal']}" if message.get("refusal") else ""
        return Failure(f"the reply was null{refusal}", False, prompt_tokens, reply_tokens)
    return Completion(text or "", truncated, prompt_tokens, reply_tokens, reasoning_tokens)


def _content(message: dict[str, Any]) -> tuple[str | None, str]:
    """Return the text, and any reasoning that was sent separately."""
    content = message.get("content")
    reasoning = str(message.get("reasoning_content") or message.get("reasoning") or "")
    if content is None or isinstance(content, str):
        return content, reasoning
    text = "".join(part["text"] for part in content if part["type"] == "text")
    return text, reasoning or "".join(str(part.get("thinking", "")) for part in content)


def _usage(usage: Any) -> tuple[int, int, int]:
    """Return the token counts of the prompt, the reply, and the reasoning within the reply."""
    fields = dict(flattened(usage)) if isinstance(usage, dict) else {}
    counts = Counter({key: n for key, n in fields.items() if isinstance(n, int) and n > 0})
    prompt, reply = counts["prompt_tokens"], counts["completion_tokens"]
    reasoning = counts["completion_tokens_details.reasoning_tokens"]
    # Some servers count the reasoning in the total alone.
    hidden = max(counts["total_tokens"] - prompt - reply, 0) if prompt and reply else 0
    return prompt, max(reply + hidden, reasoning), reasoning or hidden
