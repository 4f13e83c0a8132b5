"""The ways to split a column: into a sequence, into alternatives, or into a repeated item."""

import re
import string
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from operator import add
from typing import NamedTuple

from reanalogy.induction.candidates import Candidate, Column, loop, optional, sequence, union
from reanalogy.induction.charsets import shape, short_shape
from reanalogy.induction.code_lengths import all_bounds

_MAX_BRANCHES = 4
_MAX_SEPARATORS = 4
# These read shapes, in which every digit is 0 and every letter is a or A.
_TOKENS = (re.compile(r"0+|[aA]+|\s+|[^0aA\s]+"), re.compile(r"[0aA]+|[^0aA]+"))
_FAMILIES = ("0", "a", "A", "aA", "0aA", "0aA_", string.whitespace)


class Split(NamedTuple):
    join: Callable[..., Candidate]  # takes a candidate for each column
    columns: tuple[Column, ...]


def splits(column: Column, any_script: bool) -> Iterator[Split]:
    """Yield the splits into an optional part, a sequence, or alternatives."""
    if not all(column):
        yield Split(partial(optional, column), (tuple(filter(None, column)),))
        return
    shapes = list(map(shape, column))
    if any_script:  # no portable class matches the capitals of every script
        shapes = [one.replace("A", "a") for one in shapes]
    for columns in dict.fromkeys(_sequences(column, shapes)):
        if len(columns := tuple(filter(any, columns))) > 1:
            yield Split(partial(sequence, column), columns)
    groupings = (group_by(column, keys) for keys in _groupings(shapes))
    for columns in dict.fromkeys(tuple(sorted(g, key=len, reverse=True)) for g in groupings):
        if 1 < len(columns) <= _MAX_BRANCHES:
            yield Split(partial(union, column), columns)


def loops(column: Column, *, tight: bool = False) -> Iterator[Split]:
    """Yield the splits into a list's items. `tight` gives every quantifier, not just the usual."""
    symbols = [f"{re.escape(symbol)} ?" for symbol in _separators(map(shape, column))]
    if len(symbols) > 1:
        symbols.append(r"[\W_]+")
    for separator in symbols:
        rows = [re.split(f"({separator})", value) for value in column]
        counts = Counter(len(row) // 2 for row in rows)
        if columns := _pooled(rows, max(counts)):
            least = 0 if len(columns) > 1 else min(*counts, 1)
            usual = (least, None) if len(counts) > 1 else (max(counts), max(counts))
            for bounds in all_bounds(counts) if tight else [usual]:
                yield Split(partial(loop, column, counts, bounds), columns)


def cut(column: Column, places: Sequence[int]) -> tuple[Column, Column]:
    left = tuple([value[:at] for value, at in zip(column, places, strict=True)])
    return left, tuple([value[at:] for value, at in zip(column, places, strict=True)])


def _separators(shapes: Iterable[str]) -> list[str]:
    """Return the punctuation that most values have."""
    symbols = Counter(char for one in shapes for char in dict.fromkeys(one) if char not in "0aA")
    return [symbol for symbol, _ in symbols.most_common(_MAX_SEPARATORS)]


def _pooled(rows: list[list[str]], most: int) -> tuple[Column, ...]:
    """Return columns of items and separators, or of items that each include their separator."""
    items = tuple(item for row in rows for item in row[::2])
    separators = tuple(symbol for row in rows for symbol in row[1::2])
    # One separator makes a list of words, but 1.5 is no list of numbers.
    if most < (1 if "".join(items).isalpha() or set(separators) == {" "} else 2):
        return ()
    if all(items):
        return items, separators
    if most > 1 and not any(row[0] for row in rows):
        return (tuple(item for row in rows for item in map(add, row[1::2], row[2::2])),)
    if most > 1 and not any(row[-1] for row in rows):
        return (tuple(item for row in rows for item in map(add, row[::2], row[1::2])),)
    return ()


def _sequences(column: Column, shapes: list[str]) -> Iterator[tuple[Column, ...]]:
    for token in _TOKENS:
        ends = [[0, *(found.end() for found in token.finditer(one))] for one in shapes]
        if len(set(map(len, ends))) == 1:
            rows = [[v[a:b] for a, b in pairwise(at)] for v, at in zip(column, ends, strict=True)]
            yield tuple(zip(*rows, strict=True))
    places = list(_ends_of_runs(shapes))
    for symbol in _separators(shapes):
        counts = {one.count(symbol) for one in shapes}
        if 0 not in counts:
            yield tuple(zip(*(value.partition(symbol) for value in column), strict=True))
            yield tuple(zip(*(value.rpartition(symbol) for value in column), strict=True))
        if len(counts) > 1:  # what is cut off may repeat, as in 1,000,000 and www.example.com
            places.append(tuple([len(one.partition(symbol)[0]) for one in shapes]))
            places.append(tuple([one.rfind(symbol) + 1 for one in shapes]))
        if 0 in counts:
            places.append(tuple([one.find(symbol) + 1 for one in shapes]))
            places.append(tuple([one.rfind(symbol) % (len(one) + 1) for one in shapes]))
    yield from (cut(column, each) for each in dict.fromkeys(places))


def _ends_of_runs(shapes: list[str]) -> Iterator[tuple[int, ...]]:
    """Yield where each value's first or last run of a family ends. Codes may cut it short."""
    kinds, lengths = set("".join(shapes)), list(map(len, shapes))
    is_code = max(lengths) - min(lengths) <= (0 if "a" in kinds else 3)
    firsts, lasts = {one[0] for one in shapes}, {one[-1] for one in shapes}
    for family in (*_FAMILIES, "".join(kinds.difference("0aA"))):
        if not firsts.isdisjoint(family):
            yield (ends := tuple([len(one) - len(one.lstrip(family)) for one in shapes]))
            if is_code:
                yield (min(ends),) * len(shapes)
        if not lasts.isdisjoint(family):
            yield (starts := tuple([len(one.rstrip(family)) for one in shapes]))
            if is_code:
                width = min(n - start for n, start in zip(lengths, starts, strict=True))
                yield tuple([n - width for n in lengths])


def _groupings(shapes: list[str]) -> Iterator[Sequence[Hashable]]:
    yield list(map(short_shape, shapes))
    yield [one[0] for one in shapes]
    if all("0" in one or "a" not in one for one in shapes):  # a word's length means nothing
        yield list(map(len, shapes))
    for kind in (*_separators(shapes), "0", "a"):
        yield [kind in one for one in shapes]


def group_by(values: Iterable[str], keys: Iterable[Hashable]) -> list[Column]:
    """Group the values that have equal keys, in order of first appearance."""
    groups: dict[Hashable, list[str]] = {}
    for value, key in zip(values, keys, strict=True):
        groups.setdefault(key, []).append(value)
    return list(map(tuple, groups.values()))
