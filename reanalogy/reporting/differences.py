"""Which cells are compared with which."""

from collections.abc import Callable, Sequence
from itertools import combinations

import pandas as pd

from reanalogy.reporting.groups import Group, differing

_ALL_PAIRS_UP_TO = 4  # groups


def comparable_pairs(
    cells: pd.DataFrame, counterpart: Callable[[str, list[str]], str | None]
) -> pd.DataFrame:
    """Join the cells of different groups that have the same setting and top-k.

    The second cell's columns start with `other_`. `counterpart(task, tasks)` picks which of the
    other group's tasks a task is compared with.
    """
    cells = cells[~cells["is_baseline"] & ~cells["is_kept"]]
    tasks = cells.groupby("group", sort=False)["task"].agg(list).to_dict()
    groups = [(b, a) for a, b in combinations(tasks, 2) if _are_compared(a, b, list(tasks))]
    others = cells.add_prefix("other_").rename(columns={"other_setting": "setting"})
    pairs = pd.DataFrame(groups, columns=["group", "other_group"], dtype=object)
    pairs = pairs.merge(cells, on="group").merge(others, on=["other_group", "setting"])
    pairs = pairs.query("top_k == other_top_k or top_k == 0 or other_top_k == 0")
    are_counterparts = [
        pair.other_task == counterpart(pair.task, tasks[pair.other_group])
        or pair.task == counterpart(pair.other_task, tasks[pair.group])
        for pair in pairs.itertuples()
    ]
    return pairs.assign(top_k=pairs[["top_k", "other_top_k"]].max(axis=1)).loc[are_counterparts]


def _are_compared(first: Group, second: Group, groups: Sequence[Group]) -> bool:
    """Among many groups, two runs are compared only if no other run lies between them."""
    if not first.members[0].is_tested_like(second.members[0]):
        return False
    runs = [group for group in groups if group.members[0].train_seed is not None]
    if len(groups) <= _ALL_PAIRS_UP_TO or first not in runs or second not in runs:
        return True
    gap = _changes(first, second)
    return not any(_changes(first, run) < gap and _changes(run, second) < gap for run in runs)


def _changes(first: Group, second: Group) -> set[str]:
    """Return the settings that differ. The kind of model and its options count as one."""
    keys = differing([{"model.kind": g.members[0].kind, **g.labelled_by} for g in (first, second)])
    return {"model" if key.startswith("model.") else key for key in keys} - {"seed"}
