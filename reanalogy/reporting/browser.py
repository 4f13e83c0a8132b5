"""Every sample, packed for the report's browser.js."""

import gzip
import json
from collections.abc import Hashable, Sequence
from functools import cache

from reanalogy.reporting.aggregation import first_seen
from reanalogy.reporting.breakdowns import kinds_of
from reanalogy.reporting.samples import RATES, Row
from reanalogy.reporting.section import Section
from reanalogy.utils.seeds import stable_seed

# The keys of samples.jsonl to show, and the most characters to keep of the long ones.
_TEXTS = ("rule", "facts", "counterexamples", "inferred_rule", "fact", "prompt", "reply", "oracle")
_LONGEST = {"prompt": 4000, "reply": 2000, "oracle": 2000}


def packed_samples(sections: Sequence[Section]) -> bytes:
    """Return gzipped JSON. Each column has its distinct `values`, and an `index` for each sample.

    A value is a list of lines. Questions come in a random order, each with all its outputs.
    """
    samples = [(section, row) for section in sections for row in section.samples["row"]]
    places = {id: stable_seed(id) for id in {row.id for _, row in samples}}
    samples.sort(key=lambda sample: places[sample[1].id])
    rows = [row for _, row in samples]
    columns: dict[str, list[Hashable]] = {
        "model": [(row.model,) for row in rows],
        "method": [(row.task,) for row in rows],
        "setting": [(_setting(row.setting, row.top_k),) for row in rows],
        **{key: [_lines(row.fields.get(key), key) for row in rows] for key in _TEXTS},
        "cause": [_causes(section, row) or ("none",) for section, row in samples],
    }
    packed = {
        name: {"values": list(dict.fromkeys(values)), "index": first_seen(values)}
        for name, values in columns.items()
        if any(values)
    }
    return gzip.compress(json.dumps(packed, separators=(",", ":")).encode(), 4, mtime=0)


@cache
def _setting(setting: Hashable, top_k: int) -> str:
    return f"{setting}, top-k {top_k}" if top_k else str(setting)


def _lines(value: str | tuple[str, ...] | None, key: str) -> tuple[str, ...]:
    """A long text keeps its end, which has its question or its answer."""
    if not isinstance(value, str):
        return value or ()
    if not (longest := _LONGEST.get(key)):
        return (value,)
    left_out = [f"[{len(value) - longest:,} characters left out]"] if len(value) > longest else []
    return (*left_out, *value[-longest:].split("\n"))


def _causes(section: Section, row: Row) -> tuple[str, ...]:
    """Return why it missed. For a suite, that is a bad verdict and each metric that falls short."""
    if not row.suite:
        return (row.fields["miss_cause"],) if row.fields["miss_cause"] else ()
    causes = [row.verdict] if row.verdict in RATES else []
    for metric in section.suite.meanings:
        if row.scores.get(metric) not in (None, 0 if metric == "timed_out" else 1):
            causes.append(metric)
    for breakdown in section.suite.breakdowns:
        causes += kinds_of(breakdown, row) if causes and not breakdown.metrics else []
    return tuple(causes)
