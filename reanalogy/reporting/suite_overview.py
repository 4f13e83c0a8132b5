"""What an evaluation prints of a suite: its grids, cut to the terminal's width."""

import shutil
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest

from reanalogy.reporting.formats import in_brackets, precision, with_interval
from reanalogy.reporting.grids import Entry, Grids
from reanalogy.reporting.groups import partition
from reanalogy.reporting.intervals import Score
from reanalogy.reporting.samples import RATES
from reanalogy.utils import terminal

_WIDTH = 120  # characters, or the terminal's if that is more
_MOST_PAIRS = 3

Lines = Mapping[tuple[str, str], Mapping[str, str]]  # by labels, then by setting


def suite_overview(grids: Grids) -> Iterator[str]:
    """Blocks of text."""
    for metrics in _sharing_a_grid(grids):
        entries = [entry for entry in grids.entries if entry.metric in metrics]
        lines: dict[tuple[str, str], dict[str, str]] = {}
        for same in partition(entries, lambda entry: entry[:3]):
            model, task, setting = same[0][:3]
            scores = {entry.metric: entry.score for entry in same}
            lines.setdefault((task, model), {})[setting] = _cell([scores.get(m) for m in metrics])
        yield _grid(f"{grids.name} {' / '.join(metrics)}", "model", grids.settings(entries), lines)
    if len(pairs := grids.pairs()) > _MOST_PAIRS:
        yield f"The paired differences for {len(pairs)} pairs of models are in differences.csv."
    else:
        for pair in pairs:
            lines = {}
            for each in pair:
                lines.setdefault((each.task, each.metric), {})[each.setting] = in_brackets(
                    each.score
                )
            yield _grid(pair[0].model, "metric", grids.settings(pair), lines)
    if measured := [e.score for e in grids.entries if grids.is_main(e.metric) and not e.source]:
        yield f"{precision('Items', measured)} ± marks a standard error."
    if attribution := grids.attribution(grids.entries):
        yield textwrap.fill(attribution, _WIDTH)


def _sharing_a_grid(grids: Grids) -> list[list[str]]:
    """The main metrics, together where they have the same settings and a task in common."""
    groups: list[list[str]] = []
    earlier: Sequence[Entry] = ()
    for metric in filter(grids.is_main, grids.cells[0].meanings):
        if not (entries := [entry for entry in grids.entries if entry.metric == metric]):
            continue
        if (
            grids.settings(entries) == grids.settings(earlier)
            and {entry.task for entry in entries} & {entry.task for entry in earlier}
            and (metric in RATES) == (earlier[0].metric in RATES)
        ):
            groups[-1].append(metric)
        else:
            groups.append([metric])
        earlier = entries
    return groups


def _cell(scores: Sequence[Score | None]) -> str:
    """A score that stands alone has room for its standard error."""
    text = " / ".join(with_interval(score, False)[0] if score else "-" for score in scores)
    stderr = scores[0].stderr if len(scores) == 1 and scores[0] else None
    return f"{text} ±{stderr:.2f}" if stderr and stderr >= 0.005 else text


def _grid(title: str, label: str, settings: Sequence[str], lines: Lines) -> str:
    """Settings that don't fit go on in another table below."""
    width = max(_WIDTH, shutil.get_terminal_size().columns)
    parts: list[list[str]] = []
    for setting in settings:
        if parts and max(map(len, _rows(label, [*parts[-1], setting], lines))) <= width:
            parts[-1].append(setting)
        else:
            parts.append([setting])
    tables = ("\n".join(_rows(label, part, lines)) for part in parts)
    return terminal.visible(title) + "\n" + "\n\n".join(tables)


def _rows(label: str, settings: Sequence[str], lines: Lines) -> list[str]:
    """A setting's name is stacked at its commas."""
    names = [["task"], [label], *(setting.split(", ") for setting in settings)]
    header = [list(row) for row in zip_longest(*names, fillvalue="")]
    rows, block = [], None
    for (task, name), cells in lines.items():
        if any(setting in cells for setting in settings):
            rows.append(
                ["" if task == block else task, name, *(cells.get(s, "") for s in settings)]
            )
            block = task
    text = terminal.table([*header, *rows]).split("\n")
    text.insert(len(header), text.pop(1))  # the rule under the header
    return text
