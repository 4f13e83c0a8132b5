"""The failures that report.html shows for each cell."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from reanalogy.reporting.cells import Cell
from reanalogy.reporting.samples import RATES, AnySample, SuiteSample, question_of
from reanalogy.reporting.suite_breakdowns import kinds_of
from reanalogy.reporting.tables import facts
from reanalogy.scoring import Sample
from reanalogy.utils.seeds import stable_seed

FAILURES_SHOWN = 5  # for each cell; samples.jsonl has them all
LONGEST_PROMPT, LONGEST_REPLY = 4000, 2000  # characters

Texts = dict[str, Sequence[str | int]]  # lines by column; a number stands for characters left out


class Failures(NamedTuple):
    title: str
    shown: list[Texts]


def failures(cell: Cell) -> Failures:
    """In an order that favours no kind of question, and is the same in every cell."""
    failed = [sample for sample in cell.samples if _shortfalls(sample)]
    failed.sort(key=lambda sample: stable_seed(question_of(sample).id))
    _, _, setting, top_k = cell.place
    where = setting if cell.suite else facts(setting)
    where = f"top-k {top_k}, {where}" if top_k else where
    title = f"{where}: {len(failed):,} of {len(cell.samples):,}"
    counts = Counter(name for sample in failed for name in _shortfalls(sample))
    if cell.suite and counts:
        title += f" ({', '.join(f'{m} {counts[m]:,}' for m in cell.meanings if m in counts)})"
    # The first to fall short in each way is shown, so that no common way crowds out a rare one.
    firsts = {next(n for n, s in enumerate(failed) if name in _shortfalls(s)) for name in counts}
    order = sorted(range(len(failed)), key=lambda n: n not in firsts)
    shown = [failed[n] for n in sorted(order[: max(FAILURES_SHOWN, len(firsts))])]
    texts = [_suite_texts(s, cell) if cell.suite else _sweep_texts(s) for s in shown]
    return Failures(title, texts)


def _shortfalls(sample: AnySample) -> list[str]:
    """In a sweep, of a novel true fact. In a suite, of a readable reply or of full marks."""
    if isinstance(sample, Sample):
        return [] if sample.verdict == "novel" else ["novel_fact_score"]
    short = [m for m, value in sample.scores.items() if (value if m == "timed_out" else value < 1)]
    return [sample.verdict, *short] if sample.verdict in RATES else short


def _sweep_texts(sample: Sample) -> Texts:
    written = {"inferred rule": sample.inferred_rule} if "rule_score" in sample.scores else {}
    written["new fact"] = sample.fact
    lines = {name: [] if text is None else [text] for name, text in written.items()}
    shown = {"facts": sample.facts}
    shown |= {"counterexamples": sample.counterexamples} if sample.counterexamples else {}
    return {"true rule": [sample.rule], **shown, **lines, "": [sample.verdict]}


def _suite_texts(sample: SuiteSample, cell: Cell) -> Texts:
    assert cell.suite
    why = [f"{m} {sample.scores[m]:.2g}" if m in sample.scores else m for m in _shortfalls(sample)]
    for breakdown in cell.suite.breakdowns:
        why += [] if breakdown.metrics else sorted(kinds_of(breakdown, sample))
    return {
        "prompt": _tail(sample.prompt or "", LONGEST_PROMPT),
        "reply": _tail(sample.reply, LONGEST_REPLY),
        "oracle's reply": _tail(sample.oracle or "", LONGEST_REPLY),
        "": why,
    }


def _tail(text: str, longest: int) -> list[str | int]:
    """A prompt ends with its question, and a reply with its answer."""
    lines = text[-longest:].split("\n")
    return [len(text) - longest, *lines] if len(text) > longest else [*lines]
