"""Putting a suite's items to a model and to the baselines, and judging what comes back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from reanalogy.llms.protocol import Completion, Failure
from reanalogy.suites.markup import split_reasoning
from reanalogy.suites.suite import Item
from reanalogy.utils.terminal import progress

BASELINE = "baseline:"  # what the name of a trivial strategy starts with
TOKEN_KINDS = ("prompt", "reply", "reasoning")  # the reasoning is counted within the reply

Ask = Callable[[Sequence[Item]], Sequence[Completion | Failure]]


@dataclass(frozen=True)
class Output:
    """One model's reply to one item, judged."""

    model: str
    item: Item
    reply: str  # or why none came
    status: Literal["parsed", "unparsed", "truncated", "failed"]
    answer: Any
    scores: Mapping[str, float]
    tokens: Mapping[str, int] | None = None  # by kind

    def record(self, suite: str) -> dict[str, Any]:
        """Return its line of samples.jsonl."""
        item = self.item
        record: dict[str, Any] = {"suite": suite, "model": self.model, "task": item.task}
        record |= {"setting": item.setting, "id": item.id, "cluster": item.cluster}
        record |= {"reply": self.reply, "answer": self.answer, "verdict": self.status}
        record |= {"scores": self.scores, "prompt": item.prompt, "details": item.details}
        return record | {"oracle": item.oracle, "tokens": self.tokens}


def total_tokens(records: Iterable[Mapping[str, Any]]) -> tuple[int, dict[str, int]]:
    """Return the number of distinct prompts that an LLM answered, and their tokens by kind."""
    calls = {record["prompt"]: record["tokens"] for record in records if record.get("tokens")}
    return len(calls), {kind: sum(each[kind] for each in calls.values()) for kind in TOKEN_KINDS}


def run_items(items: Sequence[Item], model: str, ask: Ask) -> list[Output]:
    """Ask and judge the items, and then the questions that follow from the model's replies."""
    outputs: list[Output] = []
    while items:
        follow_ups: list[Item] = []
        replies = ask(items)
        with progress("Scoring", len(items), "items") as bar:
            for item, reply in zip(items, replies, strict=True):
                outputs.append(judged(model, item, reply))
                if isinstance(reply, Completion):  # so the baselines cover the very same items
                    for name, text in item.baselines.items():
                        outputs.append(judged(BASELINE + name, item, Completion(text)))
                    follow_ups += item.follow_ups(final_text(reply)) if item.follow_ups else ()
                bar.update()
        items = follow_ups
    return outputs


def judged(model: str, item: Item, reply: Completion | Failure) -> Output:
    if isinstance(reply, Failure):
        return Output(model, item, reply.reason, "failed", None, {})
    verdict = item.judge(final_text(reply))
    tokens = reply.tokens if reply.prompt_tokens else None  # only an LLM's replies are counted
    if reply.truncated:
        return Output(model, item, reply.text, "truncated", None, verdict.scores, tokens)
    status: Literal["parsed", "unparsed"] = "unparsed" if verdict.answer is None else "parsed"
    return Output(model, item, reply.text, status, verdict.answer, verdict.scores, tokens)


def final_text(reply: Completion) -> str:
    """Return the text after any reasoning, or nothing if the reply was cut off."""
    return "" if reply.truncated else split_reasoning(reply.text)[1]
