"""Ordering: the rules rank twenty colors, and lists of colors are sorted by rank."""

import re
from itertools import chain
from random import Random

from reanalogy.suites.data_files import read_yaml
from reanalogy.suites.symbolic.problem import Parts, Puzzle, numbered, rotated

RANKS = 20
REPEATS = 5  # as many colors are left out of the list, so it is no copy of the ranking
_SUB_LIST = 5
COLORS = read_yaml("symbolic/words.yaml")["ordering"]

_COLOR = "|".join(COLORS)
_RULE = re.compile(
    rf"\b(\d{{1,3}})[ :.)=>-]{{1,5}}(?:(?:[a-z]{{1,12}},? ?)?(?:->|should be) ?)?({_COLOR})\b"
)
_WORD = re.compile(r"\b(?!(?:and|rank|should|be|correct(?:ed)?)\b)[a-z]+")


class Ordering(Puzzle):
    """Rules give each rank's color, and results give the color at each place in the list."""

    description = (
        f"The rules give {RANKS} colors the ranks 1 to {RANKS}. A sorted list has its colors in "
        "order of rank, with rank 1 first. A list may lack some colors and repeat others, and "
        "sorting keeps every repeat."
    )
    rules_format = "Rank <number>: <color>"
    results_format = "Sorted: <color>, <color>, ..."
    rule_template = "Rank {}: {}"
    vocabulary = frozenset([*COLORS, "rank", "corrected"])
    results_label = "sorted(?: list| result)?"

    def __init__(self, rng: Random) -> None:
        ranking = rng.sample(COLORS, RANKS)
        kept = rng.sample(ranking, RANKS - REPEATS)
        self.unsorted = rng.sample(kept + kept[:REPEATS], RANKS)
        self.rules = self.revealed = numbered(ranking)
        self.results = numbered(sorted(self.unsorted, key=ranking.index))
        # Each sub-list starts where another ends, so together they allow only one order.
        self.sub_lists = [ranking[n : n + _SUB_LIST] for n in range(0, RANKS - 1, _SUB_LIST - 1)]
        rng.shuffle(self.sub_lists)
        self.units = f"Unsorted: {', '.join(self.unsorted)}"

    def evidence(self) -> str:
        return "\n".join(self.write_results(numbered(colors)) for colors in self.sub_lists)

    def steps(self) -> str:
        rank = {color: number for number, color in self.rules.items()}
        lookups = "\n".join(f"{color} has rank {rank[color]}." for color in self.unsorted)
        in_order = ", ".join(rank[color] for color in self.results.values())
        return f"{lookups}\nIn rising order, these ranks are {in_order}."

    def read_rules(self, text: str) -> Parts | None:
        """Read ranks with their colors, or a complete ranking as a list."""
        if not (rules := dict(_RULE.findall(text))):
            ranking = self.read_results(text)
            return ranking if len(ranking) >= len(self.rules) else {}
        unranked_colors = set(_WORD.findall(_RULE.sub("", text))) & set(COLORS)
        return None if unranked_colors else rules

    def write_results(self, results: Parts) -> str:
        return f"Sorted: {', '.join(results.values())}"

    def read_results(self, text: str) -> Parts:
        words = _WORD.findall(text)
        return numbered(words) if 2 * sum(word in COLORS for word in words) > len(words) else {}

    def continues(self, above: str, line: str, is_result: bool) -> bool:
        """Join a list that wraps over lines, but not a complete list and the next one."""
        may_be_another = is_result and not above.endswith(",") and len(_WORD.findall(line)) > 1
        is_another = may_be_another and len(_WORD.findall(above)) >= len(self.results)
        return super().continues(above, line, is_result) and not is_another

    def wrong_results(self, count: int, rng: Random) -> Parts:
        # One place for each color, since trading two repeats would change nothing.
        places = rng.sample(list(self.results), RANKS)
        place_of = {self.results[place]: place for place in places}
        return rotated(self.results, rng.sample(list(place_of.values()), count))

    def copied(self, is_result: bool) -> Parts:
        return self.rules if is_result else numbered(list(dict.fromkeys(chain(*self.sub_lists))))
