"""The ways to take a column apart: into a sequence, into alternatives, or into a repeated item."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from reanalogy.induction.charsets import shape
from reanalogy.induction.fits import Column, Fit, all_bounds, loop, optional, sequence, union
from reanalogy.scoring.alignment import align

_MAX_BRANCHES = 4
_MAX_SEPARATORS = 4
_TOKEN = re.compile(r"0+|[aA]+|\s+|[^0aA\s]+")
_FIELD = re.compile(r"[0aA]+|[^0aA]+")
_FAMILIES = ("0", "a", "A", "aA", "0aA", "0aA_", " \t\n\r\f\v")


class Split(NamedTuple):
    join: Callable[..., Fit]  # takes a fit for each column
    columns: tuple[Column, ...]


def splits(column: Column, any_script: bool) -> Iterator[Split]:
    shapes = list(map(shape, column))
    if any_script:
        shapes = [one.replace("A", "a") for one in shapes]  # no class tells such capitals apart
    separators = _separators(shapes)
    yield from _loops(column, separators)
    if not all(column):
        yield Split(partial(optional, column), (tuple(filter(None, column)),))
        return
    for columns in dict.fromkeys(_sequences(column, shapes, separators)):
        if len(columns := tuple(filter(any, columns))) > 1:
            yield Split(partial(sequence, column), columns)
    for columns in dict.fromkeys(_partitions(column, shapes, separators)):
        if 1 < len(columns) <= _MAX_BRANCHES:
            yield Split(partial(union, column), columns)


def cut(column: Column, places: Sequence[int]) -> tuple[Column, Column]:
    left = tuple([value[:at] for value, at in zip(column, places, strict=True)])
    return left, tuple([value[at:] for value, at in zip(column, places, strict=True)])


def grouped(column: Column, keys: Sequence[Hashable]) -> tuple[Column, ...]:
    groups: dict[Hashable, list[str]] = {}
    for value, key in zip(column, keys, strict=True):
        groups.setdefault(key, []).append(value)
    return tuple(sorted(map(tuple, groups.values()), key=len, reverse=True))


def _separators(shapes: list[str]) -> list[str]:
    """The punctuation that most values have."""
    marks = Counter(mark for one in shapes for mark in dict.fromkeys(one) if mark not in "0aA")
    return [mark for mark, _ in marks.most_common(_MAX_SEPARATORS)]


def _sequences(
    column: Column, shapes: list[str], separators: list[str]
) -> Iterator[tuple[Column, ...]]:
    for token in (_TOKEN, _FIELD):
        ends = [[found.end() for found in token.finditer(one)] for one in shapes]
        if len(set(map(len, ends))) == 1:
            rows = [
                [value[a:b] for a, b in zip([0, *at], at, strict=False)]
                for value, at in zip(column, ends, strict=True)
            ]
            yield tuple(zip(*rows, strict=True))
    for mark in separators:
        if all(mark in value for value in column):
            yield tuple(zip(*(value.partition(mark) for value in column), strict=True))
            yield tuple(zip(*(value.rpartition(mark) for value in column), strict=True))
    for places in dict.fromkeys(_cut_places(shapes, separators)):
        yield cut(column, places)
    if len(column) > 1 and not set("".join(shapes)).isdisjoint("aA"):
        yield tuple(align(column))


def _cut_places(shapes: list[str], separators: list[str]) -> Iterator[tuple[int, ...]]:
    marks = "".join(set("".join(shapes)).difference("0aA"))
    firsts, lasts = {one[0] for one in shapes}, {one[-1] for one in shapes}
    for family in (*_FAMILIES, marks):
        if not firsts.isdisjoint(family):
            widths = tuple([len(one) - len(one.lstrip(family)) for one in shapes])
            yield widths
            yield (min(widths),) * len(shapes)
        if not lasts.isdisjoint(family):
            ends = tuple([len(one.rstrip(family)) for one in shapes])
            width = min(len(one) - end for one, end in zip(shapes, ends, strict=True))
            yield ends
            yield tuple([len(one) - width for one in shapes])
    for mark in separators:
        counts = {one.count(mark) for one in shapes}
        if len(counts) > 1:  # what is cut off may repeat, as in 1,000,000 and www.example.com
            yield tuple([len(one.partition(mark)[0]) for one in shapes])
            yield tuple([one.rfind(mark) + 1 for one in shapes])
        if 0 in counts:
            yield tuple([one.find(mark) + 1 for one in shapes])
            yield tuple([one.rfind(mark) % (len(one) + 1) for one in shapes])


def _partitions(
    column: Column, shapes: list[str], separators: list[str]
) -> Iterator[tuple[Column, ...]]:
    yield grouped(column, [re.sub(r"(.)\1+", r"\1", one) for one in shapes])
    yield grouped(column, [one[0] for one in shapes])
    yield grouped(column, list(map(len, column)))
    for kind in (*separators, "0", "a"):
        yield grouped(column, [kind in one for one in shapes])


def _loops(column: Column, separators: list[str]) -> Iterator[Split]:
    text = "".join(column)
    for mark in separators:
        if mark != " " and text.count(mark) == text.count(mark + " "):
            mark += " "
        rows = [value.split(mark) for value in column]
        counts = Counter(len(row) - 1 for row in rows)
        if max(counts) < (1 if mark == " " else 2):
            continue
        if all(map(all, rows)):
            separator, items = mark, [item for row in rows for item in row]
        elif max(counts) < 2:
            continue
        elif not any(row[0] for row in rows):
            separator, items = "", [mark + item for row in rows for item in row[1:]]
        elif not any(row[-1] for row in rows):
            separator, items = "", [item + mark for row in rows for item in row[:-1]]
        else:
            continue
        for bounds in all_bounds(counts):
            yield Split(partial(loop, column, counts, bounds, separator), (tuple(items),))
