"""The scores that the paper reports, and a plot of its main finding."""

from collections.abc import Iterator

from reanalogy.suites.suite import Paper, Plot, Quoted

# Table 4: ACC+ and ACC- in normal notation, then in swapped. Table 6: Pass and Generalization.
_MAIN = {
    "Qwen2.5-7B": (0.559, 0.532, 0.168, 0.830, 0.158, 0.037),
    "Qwen2.5-14B": (0.568, 0.634, 0.212, 0.845, 0.122, 0.032),
    "Llama-3-8B": (0.439, 0.454, 0.132, 0.846, 0.123, 0.020),
    "R1-Distill-Qwen-7B": (0.583, 0.351, 0.211, 0.383, 0.327, 0.189),
    "Qwen-plus": (0.798, 0.482, 0.635, 0.638, 0.172, 0.028),
    "GPT-4o": (0.509, 0.757, 0.262, 0.882, 0.262, 0.036),
    "DeepSeek-R1": (0.806, 0.843, 0.586, 0.863, 0.621, 0.144),
    "Qwen3-8B": (0.482, 0.639, 0.152, 0.936, 0.859, 0.462),
}
_MAIN_COLUMNS = (
    ("recognition", "normal, plain", "acc_positive", "Table 4"),
    ("recognition", "normal, plain", "acc_negative", "Table 4"),
    ("recognition", "swapped, plain", "acc_positive", "Table 4"),
    ("recognition", "swapped, plain", "acc_negative", "Table 4"),
    ("induction", "normal, plain", "pass", "Table 6"),
    ("induction", "normal, plain", "generalization", "Table 6"),
)
# These tables say "Acc", but Table 7's row for the plain prompt is Table 4's ACC+.
_PROMPTS = {
    "Qwen2.5-7B": (0.626, 0.214, 0.592),
    "Llama-3-8B": (0.796, 0.053, 0.726),
    "GPT-4o": (0.595, 0.929, 0.590),
    "DeepSeek-R1": (0.729, 1.000, 0.791),
}
_PROMPTS_COLUMNS = (
    ("recognition", "normal, with_path", "acc_positive", "Table 5"),
    ("recognition", "normal, with_path", "lcr", "Table 5"),
    ("recognition", "normal, guided", "acc_positive", "Table 7"),
)


def _figures() -> Iterator[Quoted]:
    for rows, columns in ((_MAIN, _MAIN_COLUMNS), (_PROMPTS, _PROMPTS_COLUMNS)):
        for model, values in rows.items():
            for (task, setting, metric, source), value in zip(columns, values, strict=True):
                yield Quoted(model, task, f"{setting}, .*", metric, value, source)


def _by_notation(model: str, task: str, setting: str, metric: str) -> tuple[str, str, str] | None:
    wanted = ", plain, " in setting and metric in ("acc_positive", "acc_negative")
    return (metric, model, setting) if wanted else None


PAPER = Paper(
    "the FLoRE paper",
    "It has items of its own and prompts in Chinese. We read its Acc in Tables 5 and 7 as ACC+.",
    tuple(_figures()),
)
PLOTS = (Plot("notation", "Normal against swapped notation", "", "accuracy", _by_notation),)
