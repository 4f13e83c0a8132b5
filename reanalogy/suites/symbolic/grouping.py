"""Grouping: a rule gathers the polygons that have its number of sides, color and material."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle, product
from random import Random

from reanalogy.suites.symbolic.problem import Parts, Puzzle, numbered

RULES = 15
POLYGONS = 30
_SIDES = tuple(f"{count} sides" for count in range(3, 13))
_COLORS = ("red", "blue", "white", "black", "yellow", "purple", "gray", "cyan", "brown", "indigo")
_MATERIALS = ("metal", "plastic", "glass", "silver", "gold", "copper", "bronze", "diamond", "jade")
_KINDS = tuple(map(", ".join, product(_SIDES, _COLORS, _MATERIALS)))

_SIDE_COUNT = re.compile(r"\b(\d\d?)[ -]?side|\bsides ?[:=] ?(\d\d?)\b")
_COLOR = re.compile(rf"\b({'|'.join(_COLORS)})\b")
_MATERIAL = re.compile(rf"\b({'|'.join(_MATERIALS)})\b")
_POLYGON = re.compile(r"(?<!rule )(?<!group )\b(?:p|polygon)?(\d{1,4})\b(?![ -]?side)")
_RANGE = re.compile(r"\d ?[-–] ?(?:polygon |p)?\d+\b(?![ -]?side)")


class Grouping(Puzzle):
    """Rules give each group's kind of polygon, and results give each polygon's group."""

    description = (
        "Polygons are sorted into groups. Rule N names a number of sides, a color and a "
        "material, and Group N holds the polygons that have all three."
    )
    rules_format = "Rule <number>: <count> sides, <color>, <material>"
    results_format = "Group <number>: Polygon <number>, Polygon <number>, ..."
    rule_template = "Rule {}: {}"
    vocabulary = frozenset(
        [*_COLORS, *_MATERIALS, "rule", "group", "polygon", "polygons", "p", "none", "empty"]
    ) | {"side", "sides", "sided", "color", "colour", "material", "corrected", "new"}

    def __init__(self, rng: Random, count: int) -> None:
        self.rules = self.revealed = numbered(rng.sample(_KINDS, RULES))
        # Polygons come from the rules, since few random ones would fit any.
        groups = [*self.rules, *rng.choices(list(self.rules), k=count - RULES)]
        rng.shuffle(groups)
        self.results = numbered(groups)
        self.units = "\n".join(f"Polygon {n}: {self.rules[g]}" for n, g in self.results.items())

    def steps(self) -> str:
        return "\n".join(
            f"Polygon {number} ({self.rules[group]}) fits Rule {group}."
            for number, group in self.results.items()
        )

    def read_rules(self, text: str) -> Parts | None:
        rules = {}
        for number, entry in _entries("(?:rule|group)", text):
            latest = re.split("->|should be", entry)[-1]
            sides, colors, materials = (p.findall(latest) for p in (_SIDE_COUNT, _COLOR, _MATERIAL))
            if len(sides) == len(colors) == len(materials) == 1:
                rules[number] = f"{''.join(sides[0])} sides, {colors[0]}, {materials[0]}"
            elif len(sides) == 1 and latest.count(",") == 2:
                rules[number] = latest.strip()  # with a value that no polygon has
            elif sides or colors or materials:
                return None
        return rules

    def write_results(self, results: Parts) -> str:
        members: dict[str, list[str]] = {group: [] for group in self.rules}
        for polygon, group in results.items():
            members[group].append(f"Polygon {polygon}")
        return "\n".join(f"Group {n}: {', '.join(names) or 'none'}" for n, names in members.items())

    def read_results(self, text: str) -> Parts | None:
        homes = defaultdict(list)
        for group, entry in dict(_entries("group", text)).items():
            if _RANGE.search(entry):
                return None
            for polygon in dict.fromkeys(_POLYGON.findall(entry)):
                homes[polygon].append(group)
        # A polygon in several groups is wrong, or else listing it everywhere would score.
        return {polygon: " and ".join(groups) for polygon, groups in homes.items()}

    def wrong_rules(self, count: int, rng: Random) -> Parts:
        wrong: Parts = {}
        for number in rng.sample(list(self.rules), count):
            kind = self.rules[number]
            taken = {*self.rules.values(), *wrong.values()}
            wrong[number] = rng.choice([near for near in _neighbours(kind) if near not in taken])
        return wrong

    def copied(self, is_result: bool) -> Parts:
        if is_result:
            return dict(zip(self.results, cycle(self.rules)))
        return numbered([self.rules[group] for group in self.results.values()][:RULES])


def _neighbours(kind: str) -> Iterator[str]:
    """Yield the kinds that differ from this one in at most one attribute."""
    for old, choices in zip(kind.split(", "), (_SIDES, _COLORS, _MATERIALS), strict=True):
        yield from (kind.replace(old, new) for new in choices)


def _entries(label: str, text: str) -> Iterator[tuple[str, str]]:
    """Yield the number of each heading such as "Group 3:", with the text that follows it."""
    pieces = re.split(rf"\b{label} ?(\d{{1,4}}) ?(?:\([^()\n]{{0,60}}\) ?)?[:=-]", text.lower())
    return zip(pieces[1::2], pieces[2::2], strict=True)
