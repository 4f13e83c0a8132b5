"""Getting replies: from the cache where it has them, and otherwise from the model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from reanalogy.errors import UserError
from reanalogy.llms.cache import ReplyCache
from reanalogy.llms.protocol import LLM, Completion, Failure, Unreachable
from reanalogy.suites.markup import split_reasoning
from reanalogy.suites.suite import Item
from reanalogy.utils.terminal import notice, progress


@dataclass
class Budget:
    """The prompt and reply tokens that one launch may spend, on all its models together."""

    limit: int | None = None
    spent: int = 0

    def is_spent(self) -> bool:
        return self.limit is not None and self.spent >= self.limit


class Asker:
    """Gets one model's replies, caching each as it arrives and counting its tokens in `usage`."""

    def __init__(self, llm: LLM, cache_folder: Path, budget: Budget | None = None) -> None:
        self.llm, self._budget = llm, budget or Budget()
        self.cache = ReplyCache(cache_folder, llm.identity)
        self.usage = Counter(calls=0, cached=0, prompt_tokens=0, reply_tokens=0, reasoning_tokens=0)
        self.estimated = False  # whether some reply came without its counts
        self._unreachable: Unreachable | None = None
        self._asked: set[str] = set()

    def identify(self) -> None:
        """Select the cached replies of the model that is now served. Call it before `replies`."""
        known = self.cache.fingerprints
        try:
            self.cache.fingerprint = self.llm.fingerprint(known)
        except Unreachable as error:
            if len(known) != 1:
                raise
            self._unreachable = error
            notice(f"{error} Scoring the cached replies of the only model that was seen there.")
        if any(known) and self.cache.fingerprint not in known:
            notice("Another model than before is behind this name; its replies are kept apart.")

    def is_pending(self, prompt: str) -> bool:
        """Return whether the prompt has no reply, or one that a server cut below the limit."""
        reply = self.cache.get(prompt)
        if not reply:
            return True
        can_retry = "server" in self.llm.identity and not self._unreachable
        cut_early = reply.truncated and 0 < reply.reply_tokens < self.llm.max_tokens
        return can_retry and cut_early and prompt not in self._asked

    def replies(self, items: Sequence[Item]) -> list[Completion | Failure]:
        """Return each item's outcome, asking the model once for each pending prompt."""
        prompts = dict.fromkeys(item.prompt for item in items)
        self.cache.adopt_unmarked(prompts, self.llm.is_author)
        new = list(filter(self.is_pending, prompts))
        self.usage["cached"] += len(prompts) - len(new)
        failures = self._ask(new) if new else {}
        if left := sum(prompt not in failures and self.is_pending(prompt) for prompt in new):
            raise UserError(
                f"Stopped at llm.token_budget={self._budget.limit}, after {self._budget.spent:,} "
                f"tokens, with at least {left:,} calls to go. The replies so far are cached: "
                "launch again to resume, with a higher budget if you like."
            )
        return [self.cached(item.prompt) or failures[item.prompt] for item in items]

    def cached(self, prompt: str) -> Completion | None:
        """Return the cached reply, with estimates for any token counts that it lacks."""
        if not (reply := self.cache.get(prompt)):
            return None
        count = self.llm.count_tokens
        self.estimated |= not reply.prompt_tokens
        length, reasoning = reply.reply_tokens or count(reply.text), reply.reasoning_tokens
        if not reasoning and (block := split_reasoning(reply.text)[0]):
            reasoning = round(length * count(block) / max(count(reply.text), 1))
        return replace(
            reply,
            prompt_tokens=reply.prompt_tokens or self.llm.count_prompt_tokens(prompt),
            reply_tokens=length,
            reasoning_tokens=reasoning,
        )

    def _ask(self, prompts: list[str]) -> dict[str, Failure]:
        if self._unreachable:
            raise self._unreachable
        failures: dict[str, Failure] = {}

        def deliver(prompt: str, outcome: Completion | Failure) -> None:
            self._asked.add(prompt)
            if isinstance(outcome, Failure):
                failures[prompt] = outcome
            else:
                self.cache.add(prompt, outcome)
                outcome = self.cached(prompt) or outcome
                self.usage.update(calls=1, reasoning_tokens=outcome.reasoning_tokens)
            self.usage.update(
                prompt_tokens=outcome.prompt_tokens, reply_tokens=outcome.reply_tokens
            )
            self._budget.spent += outcome.prompt_tokens + outcome.reply_tokens
            postfix = f"{self._budget.spent:,} tokens, {len(failures)} failed"
            bar.set_postfix_str(postfix, refresh=False)
            bar.update()

        with progress("Asking", len(prompts), "calls") as bar:
            self.llm.complete(prompts, deliver, self._budget.is_spent)
        return failures


def oracle_replies(items: Sequence[Item]) -> list[Completion | Failure]:
    return [Completion(item.oracle) for item in items]
