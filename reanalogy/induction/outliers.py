"""The few values that are unlike the rest of a column, such as `N/A`, and branches for them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import filterfalse, groupby, islice

from reanalogy.induction.charsets import shape, squeezed
from reanalogy.induction.leaves import list_bits
from reanalogy.induction.search import Search
from reanalogy.induction.writing import written
from reanalogy.rules import Rule
from reanalogy.rules.syntax.tree import Node, Text, concat

_MIN_ROWS = 6
_LONG_COLUMN = 15  # rows. From here on, a trait that all but a few values share is no accident.
_MAX_RARE = 20
_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
_EVERYDAY = frozenset("0aA -.,'")  # a value may be the only one with these, and still belong


def rare_values(examples: Sequence[str]) -> tuple[str, ...]:
    """The distinct values that are unlike nearly all the others, in the order given."""
    if len(examples) < _MIN_ROWS:
        return ()
    counts = Counter(examples)
    few = min(_MAX_RARE, max(1, len(counts) // 12))
    shapes = dict(zip(counts, map(shape, counts), strict=True))
    tally = Counter(shapes.values())
    odd_shapes = _off_format(tally, few) | _lacking_traits(tally, few, len(examples))
    odd = _unexplained([value for value in counts if shapes[value] in odd_shapes], counts, few)
    is_few = 5 * sum(counts[value] for value in odd) <= len(examples)
    if odd and (is_few or len(counts) >= _LONG_COLUMN):  # `N/A` may fill much of a column
        return odd
    usual = {squeezed(value) for value, n in counts.items() if n > 1}
    return tuple(value for value in _beyond_the_categories(counts) if squeezed(value) not in usual)


def outliers(examples: Sequence[str]) -> tuple[str, ...]:
    """The values that don't belong: rare ones, unless they make up a second format."""
    rare = rare_values(examples)
    rare += rare_values(list(filterfalse(set(rare).__contains__, examples)))  # some hide others
    groups = [group for group in _by_format(rare) if len(group) == 1 or group[0].isalpha()]
    found = [value for group in groups for value in group]
    rest = Counter(filterfalse(set(found).__contains__, examples))
    return (*found, *_beyond_the_categories(rest))


def branches(rare: Sequence[str], rule: Rule, unwanted: Sequence[str]) -> Iterator[Node]:
    """What the rule needs for the rare values: their shapes, or a lone word such as `N/A`."""
    for group in _by_format(filterfalse(rule.matches, rare)):
        has_usual_part = any(map(rule.matches, re.findall(r"[^\W_]{2,}", group[0])))
        has_shape = len(group) > 1 or "0" in shape(group[0]) or has_usual_part
        runs = (["".join(run) for _, run in groupby(value, shape)] for value in group)
        search = Search(tuple(group))
        tree = concat([search.unsplit(column).tree for column in zip(*runs, strict=True)])
        if has_shape and not any(map(Rule(written(tree)).matches, unwanted)):
            yield tree
        else:
            yield from map(Text, group)


def _by_format(values: Iterable[str]) -> list[list[str]]:
    """Groups of one shape. Single words must have one length too, or any two would make one."""
    groups: dict[str, list[str]] = {}
    for value in values:
        groups.setdefault(shape(value) if value.isalpha() else squeezed(value), []).append(value)
    return list(groups.values())


def _off_format(shapes: Counter[str], few: int) -> set[str]:
    """Where nearly all values have one shape, those that neither extend nor merely stretch it."""
    [(usual, n)] = shapes.most_common(1)
    if n < max(_MIN_ROWS - 1, shapes.total() - few):
        return set()
    return {one for one in shapes if usual not in one and squeezed(one) != squeezed(usual)}


def _lacking_traits(shapes: Counter[str], few: int, n_rows: int) -> set[str]:
    """Shapes that lack a kind of character or a length that nearly all have, or have odd marks."""
    outlines: dict[tuple[frozenset[str], int], list[str]] = {}
    for one in shapes:
        outlines.setdefault((frozenset(one), len(one)), []).append(one)
    holders: Counter[str | int] = Counter()
    for (kinds, length), alike in outlines.items():
        holders.update(dict.fromkeys([*kinds, length], sum(map(shapes.__getitem__, alike))))
    total = shapes.total()
    usual = {trait for trait, n in holders.items() if n >= max(2, total - few)}
    rare = {trait for trait, n in holders.items() if n <= few < total - n}
    if max(Counter(one.count(" ") for one in shapes.elements()).values()) < 0.8 * total:
        usual -= {" "}  # where the number of words varies, it may be one
    marks = {trait for trait in holders.keys() - rare if isinstance(trait, str)} - set("0aA")

    def is_odd(kinds: frozenset[str], length: int) -> bool:
        lacking = usual - kinds - {length}
        if n_rows < _LONG_COLUMN:
            return marks <= usual and len(lacking) > 1 and len(lacking) + len(rare & kinds) > 2
        if "0" in kinds:  # numbers and codes do come in rare lengths
            return any(isinstance(trait, str) for trait in lacking)
        return bool(lacking or (rare & kinds - _EVERYDAY and (not marks or length <= 4)))

    return {one for outline, alike in outlines.items() if is_odd(*outline) for one in alike}


def _unexplained(odd: list[str], counts: Counter[str], few: int) -> tuple[str, ...]:
    """Without numbers among numbers, and what the others' rule matches anyway."""
    rest = tuple(islice((value for value in counts if value not in odd), 50))
    if all(map(_NUMBER.fullmatch, rest)):
        odd = [value for value in odd if not _NUMBER.fullmatch(value)]
    if not odd or not rest or len(odd) > few:
        return ()
    pattern = re.compile(written(Search(rest).fits(rest)[0].tree))
    return tuple(value for value in odd if not pattern.fullmatch(value))


def _beyond_the_categories(counts: Counter[str]) -> tuple[str, ...]:
    """A value that comes once, where all the others come often enough to be listed."""
    once = [value for value, n in counts.items() if n == 1]
    if not 1 <= len(once) <= min(3, counts.total() // _LONG_COLUMN):
        return ()
    rest = Counter({value: n for value, n in counts.items() if n > 1})
    return tuple(once) if list_bits(rest) < 0 else ()
