"""Print the tables of docs/reproduction.md as Markdown, and draw curve.svg.

python benchmarks/paper.py runs/reproduce
"""

import argparse
import json
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure
from pandas import DataFrame

from reanalogy.reporting.intervals import DIFFERENCE_OF_SHARES, SHARE, Score, score

METRICS = ("fact_score", "novel_fact_score")
BUDGETS = ("small", "medium", "large")
CURVE_TOP_K = (1, 2, 18)
MODELS = {
    "GPT": {"kind": "gpt", "method": "direct"},
    "ReGPT": {"kind": "regpt", "method": "iil"},
    "ReGPT, `iil_model`": {"kind": "regpt", "method": "iil_model"},
    "Plain ReGPT": {"kind": "regpt_plain", "method": "iil"},
    "Plain ReGPT, `iil_model`": {"kind": "regpt_plain", "method": "iil_model"},
}
CAUSES = ("No end", "Invalid rule", "Doesn't fit the prompt", "Too wide", "Wrong fact")

# Quoted from Fostiropoulos and Itti (2023).
QUOTED_TABLE_1 = {"nl_rx_turk": (0.66, 0.80), "kb13": (0.20, 0.85)}  # on it alone, and pretrained
QUOTED_TABLE_2 = {
    2: {"GPT": (0.54, 0.71, 0.71, 0.70), "ReGPT": (0.71, 0.80, 0.83, 0.86)},
    6: {"GPT": (0.55, 0.74, 0.75, 0.77), "ReGPT": (0.69, 0.78, 0.80, 0.85)},
    10: {"GPT": (0.58, 0.75, 0.79, 0.81), "ReGPT": (0.66, 0.79, 0.79, 0.84)},
    14: {"GPT": (0.60, 0.76, 0.80, 0.83), "ReGPT": (0.66, 0.78, 0.80, 0.84)},
    18: {"GPT": (0.61, 0.77, 0.82, 0.83), "ReGPT": (0.65, 0.79, 0.79, 0.83)},
}

Curve = dict[str, DataFrame]  # the samples of each budget, and of the authors' sampler
Table = Iterator[list[object]]  # the header, and then each row


def read_samples(folder: Path) -> DataFrame:
    """Return an evaluation's samples, with columns for how each model was trained."""
    if not (folder / "report.html").exists():
        raise SystemExit(f"{folder} has no results. Run `make reproduce` first.")
    models = DataFrame(json.loads((folder / "evaluation.json").read_bytes())["models"])
    models["trained_on"] = models["settings"].str.get("data.name")
    models.loc[models["settings"].str.get("model.plain_rules").eq(True), "kind"] += "_plain"
    models["train_seed"] = models["train_seed"].fillna(0)  # a baseline has none
    samples = pd.read_json(folder / "samples.jsonl", lines=True, dtype=False)
    return samples.merge(models, left_on="model", right_on="name", suffixes=("_of_sample", ""))


def where(samples: DataFrame, **wanted: object) -> DataFrame:
    return samples[(samples[list(wanted)] == pd.Series(wanted)).all(axis=1)]


def mean(samples: DataFrame, metric: str = "fact_score") -> Score:
    values = samples.pivot_table(metric, "train_seed", "rule").to_numpy(float)
    return score([values], range(values.shape[1]), SHARE)


def interval(samples: DataFrame) -> str:
    return "{0.value:.2f} ({0.low:.2f}–{0.high:.2f})".format(mean(samples))


def difference(first: DataFrame, second: DataFrame, metric: str = "fact_score") -> str:
    """Format the mean difference, paired by rule and seed. It is blank if `first` wasn't run."""
    if first.empty:
        return ""
    ours, theirs = (each.pivot_table(metric, "train_seed", "rule") for each in (first, second))
    values = (ours - theirs).to_numpy(float)
    found = score([values], range(values.shape[1]), DIFFERENCE_OF_SHARES)
    return f"{found.value:+.2f} ({found.low:+.2f} to {found.high:+.2f})"


def means_by(samples: DataFrame, column: str, metric: str, separator: str = ", ") -> str:
    return separator.join(samples.groupby(column)[metric].mean().map("{:.2f}".format))


def budgets(curve: Curve) -> Table:
    yield ["Setting", "Parameters", "Tokens", "TFLOPs", "Seeds"]
    for setting, samples in curve.items():
        runs = where(samples, **MODELS["ReGPT"])
        size, tokens, flops = runs[["parameters", "train_tokens", "train_flops"]].mean()
        seeds = runs["train_seed"].nunique()
        yield [setting, f"{size:,.0f}", f"{tokens / 1e6:.1f}M", f"{flops / 1e12:.1f}", seeds]


def gaps(curve: Curve, metric: str) -> Table:
    yield [f"`{metric}` minus GPT's", "Top-k", *curve]
    for name, k in product(["ReGPT", "Plain ReGPT"], CURVE_TOP_K):
        cells = [where(samples, top_k=k) for samples in curve.values()]
        pairs = ((where(cell, **MODELS[name]), where(cell, **MODELS["GPT"])) for cell in cells)
        yield [name, k, *(difference(*pair, metric) for pair in pairs)]


def scores(curve: Curve) -> Table:
    yield ["`fact_score` at top-k 1 / 2 / 18", *curve]
    for name, model in MODELS.items():
        runs = (where(samples, **model) for samples in curve.values())
        yield [name, *(means_by(each, "top_k", "fact_score", " / ") for each in runs)]


def cause_of_miss(sample: pd.Series) -> str:
    """Return the first cause that applies. A model's own fact may be wrong whatever its rule."""
    if sample["fact_score"]:
        return ""
    if sample["method"] != "iil":
        return "No end" if pd.isna(sample["fact"]) else "Wrong fact"
    if pd.isna(sample["inferred_rule"]):
        return "No end"
    if pd.isna(sample["fact"]):  # the rule doesn't parse, or gives no fact
        return "Invalid rule"
    return "Too wide" if sample["rule_fits"] else "Doesn't fit the prompt"


def misses(curve: Curve) -> Table:
    yield ["Model", "Cause", *curve]
    for name, model in MODELS.items():
        runs = where(pd.concat(curve), **model)
        causes = runs.apply(cause_of_miss, axis=1)
        groups = [runs.index.get_level_values(0), runs["top_k"]]
        for n, cause in enumerate(cause for cause in CAUSES if cause in set(causes)):
            shares = (100 * causes.eq(cause).groupby(groups).mean()).map("{:.0f}".format)
            yield ["" if n else name, cause, *(" / ".join(shares.get(key, [])) for key in curve)]


def table_1(evaluations: dict[str, DataFrame]) -> Table:
    names = ["`fact_score`", "Trained on it alone", "On `wild`", "On `mixed`", "`wild` minus alone"]
    columns = [[*names, "`mixed` minus alone", "`mixed` minus `wild`", "`mutate`", "`template`"]]
    for tested, samples in evaluations.items():
        corpora = (tested, "wild", "wild+kb13+nl_rx_turk")
        alone, wild, mixed = (where(samples, trained_on=name) for name in corpora)
        ours = [f"`{tested}`, {len(alone)} rules", *map(interval, (alone, wild, mixed))]
        ours += [difference(wild, alone), difference(mixed, alone), difference(mixed, wild)]
        ours += [interval(where(samples, method=name)) for name in ("mutate", "template")]
        small, large = QUOTED_TABLE_1[tested]
        quoted = [f"{small:.2f}", "", f"{large:.2f}", "", f"{large - small:+.2f}", "", "", ""]
        columns += [ours, ["Paper, quoted", *quoted]]
    yield from map(list, zip(*columns, strict=True))


def table_2(samples: DataFrame) -> Table:
    yield ["Top-k", "Model", *(f"`{metric}`" for metric in METRICS), "Paper, quoted"]
    for top_k, name in product(QUOTED_TABLE_2, ["GPT", "ReGPT"]):
        runs = where(samples, **MODELS[name], top_k=top_k)
        quoted = ", ".join(f"{figure:.2f}" for figure in QUOTED_TABLE_2[top_k][name])
        yield [top_k, name, *(means_by(runs, "n_facts", metric) for metric in METRICS), quoted]
    for name in ("copy", "mutate", "template"):
        runs = where(samples, method=name)
        yield ["", f"`{name}`", *(means_by(runs, "n_facts", metric) for metric in METRICS), ""]


def claims(samples: DataFrame) -> Table:
    gpt, regpt = where(samples, **MODELS["GPT"]), where(samples, **MODELS["ReGPT"])
    direct = where(samples, kind="regpt", method="direct")
    pairs = {
        "ReGPT minus GPT, over the grid": (regpt, gpt),
        "ReGPT with `direct` minus GPT, over the grid": (direct, gpt),
    }
    for name, runs in {"ReGPT": regpt, "GPT": gpt}.items():
        for more, fewer in [(5, 2), (12, 5)]:
            pair = where(runs, top_k=2, n_facts=more), where(runs, top_k=2, n_facts=fewer)
            pairs[f"{name} at top-k 2: {more} facts minus {fewer}"] = pair
        pairs[f"{name}: top-k 18 minus 2"] = where(runs, top_k=18), where(runs, top_k=2)
    yield ["Difference", *(f"`{metric}`" for metric in METRICS)]
    for name, pair in pairs.items():
        yield [name, *(difference(*pair, metric) for metric in METRICS)]


def plot(curve: Curve, path: Path) -> None:
    figure = Figure(figsize=(9, 3), layout="constrained")
    panels = figure.subplots(1, len(CURVE_TOP_K), sharey=True)
    flops = [where(curve[b], **MODELS["ReGPT"])["train_flops"].mean() / 1e12 for b in BUDGETS]
    for axes, top_k in zip(panels, CURVE_TOP_K, strict=True):
        for name in ("GPT", "ReGPT", "Plain ReGPT"):
            found = DataFrame([mean(where(curve[b], **MODELS[name], top_k=top_k)) for b in BUDGETS])
            axes.plot(flops, found["value"], marker="o", label=name)
            axes.fill_between(flops, found["low"], found["high"], alpha=0.15)
        axes.set(title=f"Top-k {top_k}", xscale="log", xlabel="Training TFLOPs")
        axes.set_xticks(flops, [f"{value:.0f}" for value in flops])
        axes.minorticks_off()
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("Fact Score with 5 facts")
    panels[0].legend(frameon=False, loc="lower right")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "curve"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="what `make reproduce` wrote")
    folder = parser.parse_args().folder
    curve = {name: read_samples(folder / f"test/curve-{name}") for name in (*BUDGETS, "authors")}
    small = {name: read_samples(folder / f"test/table1-{name}") for name in QUOTED_TABLE_1}
    grid = read_samples(folder / "test/table2")
    plot(curve, folder / "curve.svg")
    tables = [budgets(curve), *(gaps(curve, metric) for metric in METRICS), scores(curve)]
    for table in [*tables, misses(curve), table_1(small), table_2(grid), claims(grid)]:
        rows = list(table)
        header, *lines = (f"| {' | '.join(map(str, row))} |" for row in rows)
        print(header, "|---" * len(rows[0]) + "|", *lines, "", sep="\n")


if __name__ == "__main__":
    main()
