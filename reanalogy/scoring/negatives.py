"""Strings that a rule rejects: near misses to test with, counterexamples to show, and noise."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from random import Random

from reanalogy.errors import UserError
from reanalogy.rules import MAX_LENGTH, MatchTimeout, Rule, distinct_facts

MAX_COUNTEREXAMPLES = 12
MAX_EDITS = 200  # a rule such as `.*` has no near misses, so the search must end
PRINTABLE = [chr(code) for code in range(0x20, 0x7F)]


def check_negatives(n_counterexamples: int, noise: float) -> None:
    if n_counterexamples not in range(MAX_COUNTEREXAMPLES + 1):
        raise UserError(
            f"n_counterexamples is from 0 to {MAX_COUNTEREXAMPLES}, not {n_counterexamples}."
        )
    if not 0 <= noise <= 1:
        raise UserError(f"noise is a share from 0 to 1, not {noise}.")


def edited(text: str, rng: Random) -> str:
    """Return the text after one random insertion, deletion or replacement."""
    removed, added = rng.choice([(0, 1), (1, 0), (1, 1)])
    at = rng.randint(0, len(text) - removed)
    return text[:at] + rng.choice(PRINTABLE) * added + text[at + removed :]


def near_misses(rule: Rule, facts: Sequence[str], n: int, rng: Random) -> list[str]:
    """Return up to `n` different strings that the rule rejects, each one edit away from a fact."""
    found: list[str] = []
    with suppress(MatchTimeout):  # the next edit would most likely be as slow
        for _ in range(MAX_EDITS if facts else 0):
            if len(found) == n:
                break
            text = edited(rng.choice(facts), rng)
            if text not in found and not rule.matches(text):
                found.append(text)
    return found


def draw_counterexamples(
    rule: Rule, n: int, rng: Random, *, exclude: Collection[str] = ()
) -> list[str]:
    """Return up to `n` near misses of fresh facts, each short enough for a prompt."""
    return _showable(near_misses(rule, distinct_facts(rule, n, rng), 2 * n, rng), exclude)[:n]


def with_noise(
    rule: Rule, facts: Sequence[str], noise: float, rng: Random, *, exclude: Collection[str] = ()
) -> list[str]:
    """Replace each fact, with the probability `noise`, by a near miss of it, if it has one."""
    shown = list(facts)
    for at, fact in enumerate(facts if noise else ()):
        if rng.random() < noise:
            misses = _showable(near_misses(rule, [fact], 4, rng), {*exclude, *shown})
            shown[at] = next(iter(misses), fact)
    return shown


def _showable(texts: Sequence[str], exclude: Collection[str]) -> list[str]:
    return [text for text in texts if 0 < len(text.encode()) <= MAX_LENGTH and text not in exclude]
