"""Filling in report.html: a page that needs no network and runs no script."""

import base64
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import jinja2
from markupsafe import Markup

from reanalogy.reporting.aggregation import PLACE
from reanalogy.reporting.breakdowns import kinds_of
from reanalogy.reporting.groups import ModelInfo
from reanalogy.reporting.samples import RATES, Row
from reanalogy.reporting.section import Section
from reanalogy.reporting.tables import Table, with_interval
from reanalogy.suites.runner import total_tokens
from reanalogy.utils.seeds import stable_seed
from reanalogy.utils.terminal import visible

_MOST_SHOWN = 5  # failures for each cell; samples.jsonl has them all
# The keys of samples.jsonl to show of a failure, with the most characters of each long text.
_SHOWN = dict.fromkeys(["rule", "facts", "counterexamples", "inferred_rule", "fact"], 0)
_SHOWN |= {"prompt": 4000, "reply": 2000, "oracle": 2000}


def render_report(
    sections: Sequence[Section],
    tables: Mapping[str, Sequence[Table]],
    images: Mapping[str, bytes],
    models: Sequence[ModelInfo],
) -> str:
    """`tables` holds the `scores`, `differences` and `breakdowns`. `images` are SVG files."""
    about: dict[str, dict[str, None]] = {}
    for model in models:
        for key, value in model.about.items():
            about.setdefault(key, {})[value] = None
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("reanalogy.reporting", ""),
        autoescape=True,
        finalize=_as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(with_interval=with_interval, stretches=_stretches)
    return environment.get_template("report.html").render(
        **tables,
        images=[(name, base64.b64encode(svg).decode()) for name, svg in images.items()],
        pooled=any(section.is_pooled for section in sections),
        about={key: ", ".join(values) for key, values in about.items()},
        tokens=[row for section in sections for row in _token_rows(section)],
        failures=[block for section in sections for block in _failures(section).items()],
        failures_shown=_MOST_SHOWN,
    )


def _as_text(value: object) -> object:
    """Escape control characters, such as those that reverse text. Jinja escapes only markup."""
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _stretches(text: str) -> list[tuple[bool, str]]:
    """Split off what is unprintable, so that a newline looks unlike a backslash and an n."""
    return [(printable, "".join(chars)) for printable, chars in groupby(text, str.isprintable)]


def _token_rows(section: Section) -> Iterator[dict[str, Any]]:
    for label, records in section.samples.groupby("label", sort=False)["fields"]:
        n_prompts, totals = total_tokens(records)
        if n_prompts:
            yield {"model": label, "prompts": n_prompts} | {
                f"{k} tokens": totals[k] for k in totals
            }


def _failures(section: Section) -> dict[str, list[Any]]:
    """Return the failures of each cell, under a heading for each model and task."""
    samples = section.samples[~section.samples["is_kept"] & section.samples["prompt"].notna()]
    failures = defaultdict(list)
    for (label, task, *_), rows in samples.groupby(["label", *PLACE], sort=False)["row"]:
        failures[f"{label} {task}"].append(_cell_failures(section, list(rows)))
    return failures


def _cell_failures(section: Section, rows: list[Row]) -> tuple[str, list[Any]]:
    """Return a title and a few failures, in a random order that is the same in every cell."""
    failed = [(row, missed) for row in rows if (missed := _missed(section, row))]
    failed.sort(key=lambda failure: stable_seed(failure[0].id))
    counts = Counter(name for _, missed in failed for name in missed)
    title = f"{section.columns[rows[0].setting]}: {len(failed):,} of {len(rows):,}"
    title = f"top-k {rows[0].top_k}, {title}" if rows[0].top_k else title
    if counts:
        title += f" ({', '.join(f'{name} {n:,}' for name, n in counts.most_common())})"
    # The first failure of each kind is shown, so that a common kind can't crowd out a rare one.
    firsts = {next(at for at, each in enumerate(failed) if name in each[1]) for name in counts}
    order = sorted(range(len(failed)), key=lambda at: at not in firsts)
    return title, [_texts(section, *failed[at]) for at in order[: max(_MOST_SHOWN, len(firsts))]]


def _missed(section: Section, row: Row) -> list[str]:
    """Return the metrics in which an output lacks full marks, and its verdict if that is bad."""
    missed = [row.verdict] if row.verdict in RATES else []
    for metric in section.failure_metrics:
        if row.scores.get(metric) not in (None, 0 if metric == "timed_out" else 1):
            missed.append(metric)
    return missed


def _texts(section: Section, row: Row, missed: list[str]) -> dict[str, Sequence[str | int]]:
    """Return the lines to show, by heading. A number stands for characters left out."""
    texts: dict[str, Sequence[str | int]] = {}
    for key, longest in _SHOWN.items():
        value = row.fields.get(key)
        if longest and value is not None:  # such a text ends with its question, or its answer
            left_out = [len(value) - longest] if len(value) > longest else []
            texts[key] = [*left_out, *value[-longest:].split("\n")]
        elif key in row.fields:
            texts[key] = [value] if isinstance(value, str) else value or ()
    reasons = [row.verdict, *(f"{m} {row.scores[m]:.2g}" for m in missed if m in row.scores)]
    for breakdown in section.suite.breakdowns:
        reasons += [] if breakdown.metrics else kinds_of(breakdown, row)
    return texts | {"": reasons}
