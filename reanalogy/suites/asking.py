"""Getting replies: from the cache where it has them, and otherwise from the model."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from threading import Lock

from reanalogy.llms.cache import ReplyCache
from reanalogy.llms.protocol import LLM, Completion, Failure
from reanalogy.suites.suite import Item
from reanalogy.terminal import progress


class Asker:
    def __init__(self, llm: LLM, cache_folder: Path) -> None:
        self._llm = llm
        self.cache = ReplyCache(cache_folder, llm.identity)
        self.usage = Counter(calls=0, cached=0, prompt_tokens=0, reply_tokens=0)  # of this launch

    def replies(self, items: Sequence[Item]) -> list[Completion | Failure]:
        prompts = dict.fromkeys(item.prompt for item in items)
        new = [prompt for prompt in prompts if not self.cache.get(prompt)]
        self.usage["cached"] += len(prompts) - len(new)
        failures = self._ask(new) if new else {}
        return [self.cache.get(item.prompt) or failures[item.prompt] for item in items]

    def _ask(self, prompts: list[str]) -> dict[str, Failure]:
        failures: dict[str, Failure] = {}
        lock = Lock()

        def deliver(prompt: str, outcome: Completion | Failure) -> None:
            with lock:
                if isinstance(outcome, Failure):
                    failures[prompt] = outcome
                else:
                    self.cache.add(prompt, outcome)
                    self.usage.update(
                        calls=1,
                        prompt_tokens=outcome.prompt_tokens,
                        reply_tokens=outcome.reply_tokens,
                    )
                tokens = self.usage["prompt_tokens"] + self.usage["reply_tokens"]
                bar.set_postfix_str(f"{tokens:,} tokens, {len(failures)} failed", refresh=False)
                bar.update()

        with progress("Asking", len(prompts), "calls") as bar:
            self._llm.complete(prompts, deliver)
        return failures


def oracle_replies(items: Sequence[Item]) -> list[Completion | Failure]:
    return [Completion(item.oracle) for item in items]
