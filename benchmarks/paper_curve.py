"""The gap between ReGPT and GPT against compute, as Markdown tables and as curve.svg.

python benchmarks/paper_curve.py runs/reproduce
"""

from collections import Counter
from pathlib import Path
from statistics import fmean

from matplotlib import rc_context
from matplotlib.figure import Figure
from paper_samples import (
    Samples,
    chosen,
    difference,
    folder_from_arguments,
    markdown,
    mean,
    read_samples,
    signed,
)

BUDGETS = ("small", "medium", "large")
SETTINGS = (*BUDGETS, "authors")
TOP_K = (1, 2, 18)
LINES = {
    "GPT": {"kind": "gpt", "method": "direct"},
    "ReGPT": {"kind": "regpt", "method": "iil"},
    "ReGPT, `iil_model`": {"kind": "regpt", "method": "iil_model"},
    "Plain ReGPT": {"kind": "regpt_plain", "method": "iil"},
    "Plain ReGPT, `iil_model`": {"kind": "regpt_plain", "method": "iil_model"},
}
CAUSES = ("No end", "Invalid rule", "Doesn't fit the prompt", "Too wide", "Wrong fact")

Curve = dict[str, dict[str, Samples]]  # by setting and line


def cause_of_miss(sample: dict) -> str | None:
    """The first that applies. A model's own fact may be wrong whatever its rule is like."""
    if sample["fact_score"]:
        return None
    if sample["method"] != "iil":
        return "No end" if sample["fact"] is None else "Wrong fact"
    if sample["inferred_rule"] is None:
        return "No end"
    if sample["fact"] is None:  # it doesn't parse, or gives no fact
        return "Invalid rule"
    return "Too wide" if sample["rule_fits"] else "Doesn't fit the prompt"


def budgets(curve: Curve) -> str:
    rows = []
    for setting, lines in curve.items():
        runs = lines["ReGPT"]
        rows.append(
            [
                setting,
                f"{runs[0]['parameters']:,}",
                f"{fmean(run['train_tokens'] for run in runs) / 1e6:.1f}M",
                f"{fmean(run['train_flops'] for run in runs) / 1e12:.1f}",
                str(len({run["train_seed"] for run in runs})),
            ]
        )
    return markdown(["Setting", "Parameters", "Tokens", "TFLOPs", "Seeds"], rows)


def gaps(curve: Curve, metric: str, names: list[str]) -> str:
    def gap(lines: dict[str, Samples], name: str, top_k: int) -> str:
        pair = (chosen(lines[each], top_k=top_k) for each in (name, "GPT"))
        return signed(difference(*pair, metric)) if lines[name] else ""

    rows = [
        [name, str(top_k), *(gap(lines, name, top_k) for lines in curve.values())]
        for name in names
        for top_k in TOP_K
    ]
    return markdown([f"`{metric}` minus GPT's", "Top-k", *curve], rows)


def scores(curve: Curve, metric: str) -> str:
    def across(line: Samples) -> str:
        return " / ".join(f"{mean(chosen(line, top_k=k), metric).value:.2f}" for k in TOP_K if line)

    rows = [[name, *(across(lines[name]) for lines in curve.values())] for name in LINES]
    return markdown([f"`{metric}` at top-k {' / '.join(map(str, TOP_K))}", *curve], rows)


def misses(curve: Curve) -> str:
    def across(line: Samples, cause: str) -> str:
        counts = [Counter(map(cause_of_miss, chosen(line, top_k=k))) for k in TOP_K if line]
        return " / ".join(f"{100 * each[cause] / each.total():.0f}" for each in counts)

    rows = []
    for name in LINES:
        met = {cause_of_miss(sample) for lines in curve.values() for sample in lines[name]}
        for at, cause in enumerate(cause for cause in CAUSES if cause in met):
            shares = (across(lines[name], cause) for lines in curve.values())
            rows.append(["" if at else name, cause, *shares])
    return markdown(["Model", "Cause", *curve], rows)


def plot(curve: Curve, path: Path) -> None:
    figure = Figure(figsize=(9, 3), layout="constrained")
    panels = figure.subplots(1, len(TOP_K), sharey=True)
    flops = [fmean(run["train_flops"] for run in curve[b]["ReGPT"]) / 1e12 for b in BUDGETS]
    for axes, top_k in zip(panels, TOP_K, strict=True):
        for name in ("GPT", "ReGPT", "Plain ReGPT"):
            found = [mean(chosen(curve[b][name], top_k=top_k), "fact_score") for b in BUDGETS]
            axes.plot(flops, [each.value for each in found], marker="o", label=name)
            axes.fill_between(
                flops, *zip(*((s.low, s.high) for s in found), strict=True), alpha=0.15
            )
        axes.set(title=f"Top-k {top_k}", xscale="log", xlabel="Training TFLOPs")
        axes.set_xticks(flops, [f"{value:.0f}" for value in flops])
        axes.minorticks_off()
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("Fact Score with 5 facts")
    panels[0].legend(frameon=False, loc="lower right")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "curve"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    names = [f"curve-{setting}" for setting in SETTINGS]
    folder = folder_from_arguments("The gap between ReGPT and GPT against compute.", names)
    curve = {}
    for setting, name in zip(SETTINGS, names, strict=True):
        samples = read_samples(folder / name)
        curve[setting] = {line: chosen(samples, **wanted) for line, wanted in LINES.items()}
    plot(curve, folder.parent / "curve.svg")
    tables = [
        budgets(curve),
        gaps(curve, "fact_score", ["ReGPT", "Plain ReGPT"]),
        gaps(curve, "novel_fact_score", ["ReGPT", "Plain ReGPT"]),
        scores(curve, "fact_score"),
        misses(curve),
    ]
    print(*tables, sep="\n\n", end="\n\n")


if __name__ == "__main__":
    main()
