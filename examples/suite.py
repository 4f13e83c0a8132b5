"""A suite of your own: infer from two examples that numbers are doubled.

python evaluate.py suite.name=examples.suite +suite.n_items=50 llm=oracle
"""

from random import Random

from reanalogy.settings import Settings
from reanalogy.suites.suite import Item, Suite, Verdict


class Options(Settings):
    n_items: int = 20


def doubling(number: int) -> Item:
    def judge(reply: str) -> Verdict:
        answer = reply.strip() or None  # None counts as unparsed
        return Verdict(answer, {"accuracy": float(answer == str(2 * number))})

    prompt = f"3 -> 6, 10 -> 20, {number} -> ? Reply with the number alone."
    oracle, baselines = str(2 * number), {"repeat": str(number)}
    return Item("doubling", "2-shot", str(number), prompt, judge, oracle, baselines)


def items(options: Options, seed: int, limit: int | None) -> list[Item]:
    return [doubling(n) for n in Random(seed).sample(range(11, 1000), options.n_items)[:limit]]


SUITE = Suite(Options, items, {"accuracy": "The reply is the right number."})
