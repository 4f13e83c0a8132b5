"""Ordering: the rules rank twenty colors, and lists of colors are sorted by rank."""

import re
from itertools import groupby
from random import Random

from reanalogy.suites.symbolic.puzzle import Parts, Puzzle, numbered, rotated, without_asides

RANKS = 20
REPEATS = 5  # as many colors are left out of the list, so it is no copy of the ranking
_SUB_LIST = 5
COLORS = re.findall(
    r"\w+",
    """red blue green yellow orange purple pink brown black white gray silver gold indigo
    turquoise cyan magenta lavender maroon beige teal navy olive coral salmon peach ivory tan
    lilac skyblue mint slate turmeric ruby emerald tangerine pewter champagne mauve brick forest
    mustard chocolate sapphire blush ash steel apricot pearl""",
)

_COLOR = "|".join(COLORS)
_RULE = re.compile(
    rf"\b(\d{{1,3}})[ :.)=>-]{{1,5}}(?:(?:[a-z]{{1,12}},? ?)?(?:->|should be) ?)?({_COLOR})\b"
)
_LABEL = re.compile(r"\bsorted[a-z ]{0,20}:")
_WORD = re.compile(r"\b(?!and\b|rank\b)[a-z]+")


class Ordering(Puzzle):
    """Rules give each rank's color, and results give the color at each place in the list."""

    description = (
        f"The rules give {RANKS} colors the ranks 1 to {RANKS}. A sorted list has its colors in "
        "order of rank, with rank 1 first. A list may lack some colors and repeat others, and "
        "sorting keeps every repeat."
    )
    rules_format = "Rank <number>: <color>"
    results_format = "Sorted: <color>, <color>, ..."

    def __init__(self, rng: Random) -> None:
        ranking = rng.sample(COLORS, RANKS)
        kept = rng.sample(ranking, RANKS - REPEATS)
        self.unsorted = rng.sample(kept + kept[:REPEATS], RANKS)
        self.rules = numbered(ranking)
        self.results = numbered(sorted(self.unsorted, key=ranking.index))
        # Each sub-list starts where another ends, so together they allow only one order.
        self.sub_lists = [ranking[n : n + _SUB_LIST] for n in range(0, RANKS - 1, _SUB_LIST - 1)]
        rng.shuffle(self.sub_lists)

    def units(self) -> str:
        return f"Unsorted: {', '.join(self.unsorted)}"

    def evidence(self) -> str:
        return "\n".join(self.write_results(numbered(colors)) for colors in self.sub_lists)

    def steps(self) -> str:
        rank = {color: number for number, color in self.rules.items()}
        lookups = "\n".join(f"{color} has rank {rank[color]}." for color in self.unsorted)
        in_order = ", ".join(rank[color] for color in self.results.values())
        return f"{lookups}\nIn rising order, these ranks are {in_order}."

    def write_rules(self, rules: Parts) -> str:
        return "\n".join(f"Rank {rank}: {color}" for rank, color in rules.items())

    def read_rules(self, text: str) -> Parts:
        return dict(_RULE.findall(without_asides(text.lower()))) or self.read_results(text)

    def write_results(self, results: Parts) -> str:
        return f"Sorted: {', '.join(results.values())}"

    def read_results(self, text: str) -> Parts:
        """The first list of colors after the last label that has one, or else the last list."""
        unlabelled, *labelled = map(_lists, _LABEL.split(without_asides(text.lower())))
        lists = [*unlabelled, *(found[0] for found in labelled if found)]
        return numbered(lists[-1]) if lists else {}

    def wrong_results(self, count: int, rng: Random) -> Parts:
        # One place for each color, since trading two repeats would change nothing.
        places = rng.sample(list(self.results), RANKS)
        place_of = {self.results[place]: place for place in places}
        return rotated(self.results, rng.sample(list(place_of.values()), count))

    def copied_rules(self) -> Parts:
        return numbered(list(dict.fromkeys(color for row in self.sub_lists for color in row)))

    def copied_results(self) -> Parts:
        return self.rules


def _lists(text: str) -> list[list[str]]:
    """The lists of colors. Each takes one line, or many that have a color apiece."""
    lists: list[list[str]] = []
    rows = [_WORD.findall(line.rpartition(":")[2]) for line in text.split("\n")]
    for (is_list, is_tall), block in groupby(rows, lambda row: (_mostly_colors(row), len(row) < 2)):
        lines = list(block) if is_list else []
        lists += [[word for (word,) in lines]] if lines and is_tall else lines
    return lists


def _mostly_colors(words: list[str]) -> bool:
    return 2 * sum(word in COLORS for word in words) > len(words)
