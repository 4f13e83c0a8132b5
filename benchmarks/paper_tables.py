"""The paper's Tables 1 and 2 beside ours, and a test of each of its claims, as Markdown.

    python benchmarks/paper_tables.py runs/reproduce

It reads what `make reproduce` wrote. Every difference is paired by rule.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from reanalogy.reporting.intervals import estimate
from reanalogy.scoring import BASELINES

TOP_K, N_FACTS = (2, 6, 10, 14, 18), (2, 5, 8, 12)
METRICS = ("fact_score", "novel_fact_score")
MODELS = {"GPT": ("gpt", "direct"), "ReGPT": ("regpt", "iil")}

# Quoted from Fostiropoulos and Itti (2023).
QUOTED_TABLE_1 = {
    "nl_rx_turk": {"Deep-Regex": 0.58, "nl_rx_turk": 0.66, "wild": 0.80},
    "kb13": {"Deep-Regex": 0.65, "kb13": 0.20, "wild": 0.85},
}
QUOTED_TABLE_2 = {
    2: {"GPT": (0.54, 0.71, 0.71, 0.70), "ReGPT": (0.71, 0.80, 0.83, 0.86)},
    6: {"GPT": (0.55, 0.74, 0.75, 0.77), "ReGPT": (0.69, 0.78, 0.80, 0.85)},
    10: {"GPT": (0.58, 0.75, 0.79, 0.81), "ReGPT": (0.66, 0.79, 0.79, 0.84)},
    14: {"GPT": (0.60, 0.76, 0.80, 0.83), "ReGPT": (0.66, 0.78, 0.80, 0.84)},
    18: {"GPT": (0.61, 0.77, 0.82, 0.83), "ReGPT": (0.65, 0.79, 0.79, 0.83)},
}


def read_samples(folder: Path) -> list[dict]:
    with (folder / "samples.jsonl").open() as lines:
        return [json.loads(line) for line in lines]


def chosen(samples: list[dict], **wanted) -> list[dict]:
    return [sample for sample in samples if wanted.items() <= sample.items()]


def by_rule(samples: list[dict], metric: str) -> dict[str, float]:
    scores = defaultdict(list)
    for sample in samples:
        scores[sample["rule"]].append(sample[metric])
    return {rule: fmean(values) for rule, values in sorted(scores.items())}


def score(samples: list[dict], metric: str) -> str:
    if metric not in samples[0]:
        return ""
    return "{:.2f} ({:.2f}–{:.2f})".format(*estimate(list(by_rule(samples, metric).values())))


def difference(first: list[dict], second: list[dict], metric: str) -> str:
    ours, theirs = by_rule(first, metric), by_rule(second, metric)
    paired = [ours[rule] - theirs[rule] for rule in ours]
    return "{:+.3f} ({:+.3f} to {:+.3f})".format(*estimate(paired))


def markdown(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def trained_on(samples: list[dict], corpus: str) -> list[dict]:
    large = corpus == "wild"
    return [s for s in chosen(samples, method="iil") if ("wild-regpt" in s["model"]) == large]


def table_1(evaluations: dict[str, list[dict]]) -> str:
    metrics, rows = (*METRICS, "rule_score"), []
    for tested, samples in evaluations.items():
        quoted = QUOTED_TABLE_1[tested]
        lines = {f"ReGPT on `{c}`": (trained_on(samples, c), quoted[c]) for c in (tested, "wild")}
        lines |= {f"`{name}`": (chosen(samples, method=name), None) for name in BASELINES}
        place = f"`{tested}`, {len(by_rule(samples, 'fact_score'))} rules"
        for name, (line, paper) in lines.items():
            figures = [score(line, metric) for metric in metrics]
            rows.append([place, name, *figures, f"{paper:.2f}" if paper else ""])
            place = ""
        rows.append(["", "Deep-Regex", "", "", "", f"{quoted['Deep-Regex']:.2f}"])
    return markdown(["Tested on", "Model", *(f"`{m}`" for m in metrics), "Paper, quoted"], rows)


def table_2(samples: list[dict], metric: str, top_ks: tuple[int, ...]) -> str:
    rows = []
    for top_k in top_ks:
        for name, (model, method) in MODELS.items():
            line = chosen(samples, model=model, method=method, top_k=top_k)
            quoted = ", ".join(f"{figure:.2f}" for figure in QUOTED_TABLE_2[top_k][name])
            rows.append([str(top_k), name, *_across(line, metric), quoted])
    rows += [["", f"`{b}`", *_across(chosen(samples, method=b), metric), ""] for b in BASELINES]
    header = ["Top-k", f"`{metric}`", *(f"{n} facts" for n in N_FACTS), "Paper, quoted"]
    width = None if metric == "fact_score" else -1  # the paper has no other metric
    return markdown(header[:width], [row[:width] for row in rows if row[2]])


def _across(line: list[dict], metric: str) -> list[str]:
    return [score(chosen(line, n_facts=n), metric) for n in N_FACTS]


def claims(samples: list[dict], evaluations: dict[str, list[dict]]) -> str:
    gpt, regpt = (chosen(samples, model=model, method=method) for model, method in MODELS.values())
    direct = chosen(samples, model="regpt", method="direct")
    gpt_2, regpt_2 = chosen(gpt, top_k=2), chosen(regpt, top_k=2)
    pairs = {
        "ReGPT less GPT, over the grid": (regpt, gpt),
        "ReGPT less GPT, top-k 2": (regpt_2, gpt_2),
        "ReGPT with `direct` less GPT, over the grid": (direct, gpt),
    }
    for name, line in {"ReGPT": regpt_2, "GPT": gpt_2}.items():
        for more, fewer in [(5, 2), (12, 5)]:
            pair = chosen(line, n_facts=more), chosen(line, n_facts=fewer)
            pairs[f"{name}, top-k 2: {more} facts less {fewer}"] = pair
    for name, line in {"GPT": gpt, "ReGPT": regpt}.items():
        pairs[f"{name}: top-k 18 less 2"] = chosen(line, top_k=18), chosen(line, top_k=2)
    for tested, found in evaluations.items():
        pair = trained_on(found, "wild"), trained_on(found, tested)
        pairs[f"On `{tested}`: trained on `wild` less trained on it"] = pair
    rows = [[name, *(difference(*pair, m) for m in METRICS)] for name, pair in pairs.items()]
    return markdown(["Difference", *(f"`{metric}`" for metric in METRICS)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description="The paper's tables beside ours, as Markdown.")
    parser.add_argument("folder", type=Path, help="what `make reproduce` wrote")
    folder = parser.parse_args().folder
    for name in ("table2", *(f"table1-{name}" for name in QUOTED_TABLE_1)):
        if not (folder / name / "samples.jsonl").exists():
            parser.error(f"{folder / name} has no samples.jsonl. Run `make reproduce` first.")
    samples = read_samples(folder / "table2")
    evaluations = {name: read_samples(folder / f"table1-{name}") for name in QUOTED_TABLE_1}
    tables = [
        table_1(evaluations),
        table_2(samples, "fact_score", TOP_K),
        table_2(samples, "novel_fact_score", (2, 18)),
        table_2(samples, "rule_score", (2, 18)),
        claims(samples, evaluations),
    ]
    print(*tables, sep="\n\n")


if __name__ == "__main__":
    main()
