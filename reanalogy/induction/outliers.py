"""Find the few values that are unlike the rest of a column, such as `N/A`."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import filterfalse, groupby, islice

from reanalogy.induction.atoms import list_bits
from reanalogy.induction.candidates import Column
from reanalogy.induction.charsets import shape, short_shape
from reanalogy.induction.search import Search
from reanalogy.induction.splits import group_by
from reanalogy.rules import Rule
from reanalogy.rules.syntax import ast
from reanalogy.rules.syntax.plain import readable

_MIN_ROWS = 6
_LONG_COLUMN = 15  # rows. From here on, a trait that all but a few values share is no accident.
_MAX_RARE = 20
_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
_EVERYDAY = frozenset("0aA -.,'")  # a value may be the only one with these, and still belong


def rare_values(examples: Sequence[str]) -> tuple[str, ...]:
    """Return the distinct values that are unlike nearly all the others, in the order given."""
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
    usual = {short_shape(value) for value, n in counts.items() if n > 1}
    return tuple(value for value in _unlisted(counts) if short_shape(value) not in usual)


def outliers(examples: Sequence[str]) -> tuple[str, ...]:
    """Return the values that don't belong: the rare ones, unless they form a second format."""
    rare = rare_values(examples)
    rare += rare_values(list(filterfalse(set(rare).__contains__, examples)))  # some hide others
    groups = [group for group in _by_format(rare) if len(group) == 1 or group[0].isalpha()]
    found = [value for group in groups for value in group]
    rest = Counter(filterfalse(set(found).__contains__, examples))
    return (*found, *_unlisted(rest))


def branches(rare: Sequence[str], rule: Rule, unwanted: Sequence[str]) -> Iterator[ast.Node]:
    """Yield the branches that the rule needs for the rare values: shapes, or words like `N/A`."""
    for group in _by_format([value for value in rare if not rule.matches(value)]):
        has_usual_part = any(map(rule.matches, re.findall(r"[^\W_]{2,}", group[0])))
        has_shape = len(group) > 1 or "0" in shape(group[0]) or has_usual_part
        runs = (["".join(run) for _, run in groupby(value, shape)] for value in group)
        search = Search(group)
        tree = ast.concat([search.unsplit(column).tree for column in zip(*runs, strict=True)])
        if has_shape and not any(map(Rule(readable(tree)).matches, unwanted)):
            yield tree
        else:
            yield from map(ast.Literal, group)


def _by_format(values: Sequence[str]) -> list[Column]:
    """Group values by shape. Words must also have one length, or any two would form a group."""
    return group_by(values, [shape(v) if v.isalpha() else short_shape(v) for v in values])


def _off_format(shapes: Counter[str], few: int) -> set[str]:
    """If nearly all values have one shape, return the shapes that don't extend or stretch it."""
    [(usual, n)] = shapes.most_common(1)
    if n < max(_MIN_ROWS - 1, shapes.total() - few):
        return set()
    return {one for one in shapes if usual not in one and short_shape(one) != short_shape(usual)}


def _lacking_traits(shapes: Counter[str], few: int, n_rows: int) -> set[str]:
    """Return the shapes that lack a usual kind of character or length, or have odd symbols."""
    by_traits: dict[tuple[frozenset[str], int], list[str]] = {}
    for one in shapes:
        by_traits.setdefault((frozenset(one), len(one)), []).append(one)
    holders: Counter[str | int] = Counter()
    for (kinds, length), alike in by_traits.items():
        holders.update(dict.fromkeys([*kinds, length], sum(map(shapes.__getitem__, alike))))
    total = shapes.total()
    usual = {trait for trait, n in holders.items() if n >= max(2, total - few)}
    rare = {trait for trait, n in holders.items() if n <= few < total - n}
    if max(Counter(one.count(" ") for one in shapes.elements()).values()) < 0.8 * total:
        usual -= {" "}  # where the number of words varies, it may be one
    symbols = {trait for trait in holders.keys() - rare if isinstance(trait, str)} - set("0aA")

    def is_odd(kinds: frozenset[str], length: int) -> bool:
        lacking = usual - kinds - {length}
        if n_rows < _LONG_COLUMN:
            return symbols <= usual and len(lacking) > 1 and len(lacking) + len(rare & kinds) > 2
        if "0" in kinds:  # numbers and codes do come in rare lengths
            return any(isinstance(trait, str) for trait in lacking)
        return bool(lacking or (rare & kinds - _EVERYDAY and (not symbols or length <= 4)))

    return {one for traits, alike in by_traits.items() if is_odd(*traits) for one in alike}


def _unexplained(odd: list[str], counts: Counter[str], few: int) -> tuple[str, ...]:
    """Drop numbers among numbers from `odd`, and values that the others' rule matches anyway."""
    rest = tuple(islice((value for value in counts if value not in odd), 50))
    if all(map(_NUMBER.fullmatch, rest)):
        odd = [value for value in odd if not _NUMBER.fullmatch(value)]
    if not odd or not rest or len(odd) > few:
        return ()
    pattern = re.compile(readable(Search(rest).candidates(rest)[0].tree))
    return tuple(value for value in odd if not pattern.fullmatch(value))


def _unlisted(counts: Counter[str]) -> tuple[str, ...]:
    """Return the values that occur once, if all the others occur often enough to be listed."""
    once = [value for value, n in counts.items() if n == 1]
    if not 1 <= len(once) <= min(3, counts.total() // _LONG_COLUMN):
        return ()
    rest = Counter({value: n for value, n in counts.items() if n > 1})
    return tuple(once) if list_bits(rest) < 0 else ()
