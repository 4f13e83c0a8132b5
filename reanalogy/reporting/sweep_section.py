"""The layout of a sweep's results, which is that of the paper's Table 2."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import pandas as pd

from reanalogy.reporting.aggregation import by_metric
from reanalogy.reporting.groups import natural_order
from reanalogy.reporting.intervals import SHARE, Score, difference_of
from reanalogy.reporting.result_files import Record
from reanalogy.reporting.samples import Setting
from reanalogy.reporting.section import Section
from reanalogy.reporting.tables import Table
from reanalogy.scoring import BASELINES, METHODS
from reanalogy.scoring.metrics import FACT_METRICS, MEANINGS
from reanalogy.suites.suite import suite_for_report

METHOD_ORDER = (*METHODS, *BASELINES)


class SweepSection(Section):
    """In its table of samples, `task` is the method, and `setting` is a `Setting`."""

    unit = "Rules"
    pair_header = ("top_k", "metric")
    pair_name = "{0.label} {0.task} minus {0.other_label} {0.other_task}"

    def __init__(self, samples: pd.DataFrame) -> None:
        super().__init__("", suite_for_report(MEANINGS), samples)
        self.header = ["top_k", "label", "method", *(["seeds"] if self.is_pooled else [])]
        self.paired_metrics = [*self.main_metrics, "bits_per_byte"]
        passes = [metric for metric in self.main_metrics if metric.startswith("pass@")]
        self.main_metrics = [metric for metric in self.main_metrics if metric in samples]
        self.main_metrics += sorted(passes, key=natural_order)[-1:]
        self.gaps = self._gaps()
        settings = sorted({*self.columns, *self.gaps["setting"]})
        self.columns = {setting: str(setting) for setting in settings}

    @property
    def fixed_point(self) -> tuple[int, int]:
        """Where a figure holds them fixed: the least top-k, and the fact count nearest five."""
        counts = sorted(setting.n_facts for setting in self.columns)
        return min({*self.samples["top_k"]} - {0}, default=0), min(counts, key=lambda n: abs(n - 5))

    def sort_keys(self, samples: pd.DataFrame) -> list[Any]:
        """Sort down to the rule, so that the order in which samples came changes no interval."""
        model = _ranks(samples["group"], key=lambda group: natural_order(group.label))
        method = _ranks(samples["task"], key=lambda name: ((*METHOD_ORDER, name).index(name), name))
        cell = [samples["is_baseline"], samples["top_k"], model, method]
        rule = [_ranks(samples["id"]), samples["attempt"]]
        return [*cell, _ranks(samples["setting"]), samples["run"], *rule]

    def adjusted(self, cell: Any, metric: str, score: Score) -> Score:
        """Give `copy` an interval of no width where its score is fixed by construction."""
        is_copy = cell.is_baseline and cell.task == "copy"
        if not is_copy or metric not in FACT_METRICS or score.value not in SHARE:
            return score
        facts_may_be_false = cell.group.members[0].about.keys() & {"noise", "sampler"}
        if facts_may_be_false and metric != "novel_fact_score":
            return score
        return score._replace(low=score.value, high=score.value)

    def wandb_path(self, cell: Any) -> list[str]:
        """A lone corpus and the test split go unnamed, whatever other splits were evaluated."""
        setting, has_corpora = cell.setting, len({each.corpus for each in self.columns}) > 1
        split = setting.split or cell.group.members[0].about.get("split", "test")
        rules = [setting.corpus if has_corpora else "", "" if split == "test" else split]
        top_k = f"top_k_{cell.top_k}" if cell.top_k else ""
        return [*rules, cell.task, top_k, f"facts_{setting.n_facts}"]

    def counterpart(self, task: str, tasks: list[str]) -> str | None:
        """Fall back on `direct`, or on a learner's own method, as when GPT meets `iil`."""
        return task if task in tasks else next((t for t in tasks if t not in METHODS[1:]), None)

    def score_rows(self, cell: Any) -> list[Record]:
        """Return one row, with three columns for each metric."""
        row = {"method": cell.task, "top_k": cell.top_k, **columns_of(cell.setting)}
        row["n_rules"] = cell.scores["fact_score"].n
        for metric in self.meanings:
            for suffix, field in {"": "value", "_low": "low", "_high": "high"}.items():
                row[metric + suffix] = getattr(cell.scores.get(metric), field, None)
        return [row]

    @cached_property
    def differences(self) -> pd.DataFrame:
        return super().differences.sort_values(["top_k", "setting"], kind="stable")

    def difference_row(self, pair: Any) -> Record:
        row = {"model": pair.label, "method": pair.task}
        row |= {"other_model": pair.other_label, "other_method": pair.other_task}
        return row | {"top_k": pair.top_k, **columns_of(pair.setting), "n_rules": pair.score.n}

    @cached_property
    def entries(self) -> pd.DataFrame:
        return as_entries(self.cells.query("not is_kept"))

    def difference_tables(self) -> Iterator[Table]:
        pairs = self.differences.sort_values(
            "models", key=lambda names: names.map(natural_order), kind="stable"
        )
        for metric, entries in pairs.groupby("metric", sort=False):
            options: Record = {"is_main": metric in self.main_metrics, "is_difference": True}
            yield Table(
                f"{metric} difference", entries, ["models", "top_k"], self.columns, **options
            )

    def _gaps(self) -> pd.DataFrame:
        """Return each model's scores on seen rules, minus those on each split of unseen ones."""
        cells = self.cells.query("not is_kept")
        scores_at = {(c.group, c.task, c.top_k, c.setting): c.scores for c in cells.itertuples()}
        gaps = []
        for cell in cells.to_dict("records"):
            setting, unseen = cell["setting"], cell["scores"]
            place = cell["group"], cell["task"], cell["top_k"], replace(setting, split="train")
            if setting.split != "train" and (seen := scores_at.get(place)):
                metrics = [m for m in self.paired_metrics if m in seen and m in unseen]
                cell["scores"] = {m: difference_of(seen[m], unseen[m]) for m in metrics}
                gaps.append(
                    cell | {"setting": replace(setting, split=f"train minus {setting.split}")}
                )
        entries = as_entries(pd.DataFrame(gaps, columns=cells.columns))
        return entries.assign(**{f"other_{k}": entries[k] for k in ("label", "task", "n_seeds")})


def as_entries(cells: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each score of these cells, with the columns that label a table's lines."""
    scores = by_metric(cells)
    seeds = ["" if cell.is_baseline else str(cell.n_seeds) for cell in scores.itertuples()]
    rules = [setting.rules for setting in scores["setting"]]
    return scores.assign(method=scores["task"], seeds=seeds, rules=rules)


def columns_of(setting: Setting) -> Record:
    """Return its CSV columns. With one corpus or split, the evaluation's metadata has that."""
    columns = {"n_facts": setting.n_facts, "corpus": setting.corpus, "split": setting.split}
    return {name: value for name, value in columns.items() if value}


def _ranks(values: pd.Series, key: Callable[[Any], Any] | None = None) -> list[int]:
    """Number the distinct values in sorted order."""
    ranks = {value: rank for rank, value in enumerate(sorted(dict.fromkeys(values), key=key))}
    return [ranks[value] for value in values]
