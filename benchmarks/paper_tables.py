"""The paper's Tables 1 and 2 beside ours, and a test of each of its claims, as Markdown.

python benchmarks/paper_tables.py runs/reproduce
"""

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

from reanalogy.scoring import BASELINES

TOP_K, N_FACTS = (2, 6, 10, 14, 18), (2, 5, 8, 12)
METRICS = ("fact_score", "novel_fact_score")
MODELS = {"GPT": ("gpt", "direct"), "ReGPT": ("regpt", "iil")}
MIXED = "wild+kb13+nl_rx_turk"

# Quoted from Fostiropoulos and Itti (2023).
QUOTED_TABLE_1 = {"nl_rx_turk": (0.66, 0.80), "kb13": (0.20, 0.85)}  # on it alone, and pretrained
QUOTED_TABLE_2 = {
    2: {"GPT": (0.54, 0.71, 0.71, 0.70), "ReGPT": (0.71, 0.80, 0.83, 0.86)},
    6: {"GPT": (0.55, 0.74, 0.75, 0.77), "ReGPT": (0.69, 0.78, 0.80, 0.85)},
    10: {"GPT": (0.58, 0.75, 0.79, 0.81), "ReGPT": (0.66, 0.79, 0.79, 0.84)},
    14: {"GPT": (0.60, 0.76, 0.80, 0.83), "ReGPT": (0.66, 0.78, 0.80, 0.84)},
    18: {"GPT": (0.61, 0.77, 0.82, 0.83), "ReGPT": (0.65, 0.79, 0.79, 0.83)},
}


def spread(samples: Samples, metric: str) -> str:
    found = mean(samples, metric)
    return f"{found.value:.2f} ({found.low:.2f}–{found.high:.2f})"


def table_1(evaluations: dict[str, Samples]) -> str:
    columns = []
    for tested, samples in evaluations.items():
        alone, wild, mixed = (chosen(samples, trained_on=name) for name in (tested, "wild", MIXED))
        small, large = QUOTED_TABLE_1[tested]
        pairs = [(wild, alone), (mixed, alone), (mixed, wild)]
        columns += [
            [
                f"`{tested}`, {len(alone)} rules",
                *(spread(line, "fact_score") for line in (alone, wild, mixed)),
                *(signed(difference(*pair, "fact_score")) for pair in pairs),
                *(spread(chosen(samples, method=b), "fact_score") for b in ("mutate", "template")),
            ],
            ["Paper, quoted", f"{small:.2f}", "", f"{large:.2f}", "", f"{large - small:+.2f}"],
        ]
        columns[-1] += [""] * 3
    names = ["`fact_score`", "Trained on it alone", "On `wild`", "On `mixed`", "`wild` minus alone"]
    names += ["`mixed` minus alone", "`mixed` minus `wild`", "`mutate`", "`template`"]
    header, *rows = map(list, zip(names, *columns, strict=True))
    return markdown(header, rows)


def table_2(samples: Samples) -> str:
    def across(line: Samples) -> list[str]:
        return [
            ", ".join(f"{mean(chosen(line, n_facts=n), metric).value:.2f}" for n in N_FACTS)
            for metric in METRICS
        ]

    rows = []
    for top_k in TOP_K:
        for name, (kind, method) in MODELS.items():
            line = chosen(samples, kind=kind, method=method, top_k=top_k)
            quoted = ", ".join(f"{figure:.2f}" for figure in QUOTED_TABLE_2[top_k][name])
            rows.append([str(top_k), name, *across(line), quoted])
    rows += [["", f"`{name}`", *across(chosen(samples, method=name)), ""] for name in BASELINES]
    return markdown(["Top-k", "Model", *(f"`{m}`" for m in METRICS), "Paper, quoted"], rows)


def claims(samples: Samples) -> str:
    gpt, regpt = (chosen(samples, kind=kind, method=method) for kind, method in MODELS.values())
    direct = chosen(samples, kind="regpt", method="direct")
    pairs = {
        "ReGPT minus GPT, over the grid": (regpt, gpt),
        "ReGPT with `direct` minus GPT, over the grid": (direct, gpt),
    }
    for name, line in {"ReGPT": regpt, "GPT": gpt}.items():
        for more, fewer in [(5, 2), (12, 5)]:
            pair = chosen(line, top_k=2, n_facts=more), chosen(line, top_k=2, n_facts=fewer)
            pairs[f"{name} at top-k 2: {more} facts minus {fewer}"] = pair
        pairs[f"{name}: top-k 18 minus 2"] = chosen(line, top_k=18), chosen(line, top_k=2)
    rows = [
        [name, *(signed(difference(*pair, m)) for m in METRICS)] for name, pair in pairs.items()
    ]
    return markdown(["Difference", *(f"`{metric}`" for metric in METRICS)], rows)


def main() -> None:
    names = ["table2", *(f"table1-{name}" for name in QUOTED_TABLE_1)]
    folder = folder_from_arguments("The paper's tables beside ours, as Markdown.", names)
    samples = read_samples(folder / "table2")
    evaluations = {name: read_samples(folder / f"table1-{name}") for name in QUOTED_TABLE_1}
    print(table_1(evaluations), table_2(samples), claims(samples), sep="\n\n")


if __name__ == "__main__":
    main()
