"""The paper's Figure 2: how alike a rule's facts are, and how long rules are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from statistics import fmean

from reanalogy.corpus.building import varied_facts
from reanalogy.corpus.corpus import Corpus
from reanalogy.files import replacing
from reanalogy.rules import MAX_LENGTH, Rule, RuleError
from reanalogy.seeds import stable_seed

PLOT_SUFFIXES = (".png", ".pdf", ".svg")
_RULES_SAMPLED = 2000


@dataclass(frozen=True)
class Profile:
    similarities: list[float]  # one for each rule of a fixed sample
    lengths: list[int]  # one for every rule


def fact_similarity(facts: Sequence[str]) -> float:
    """The Jaccard index of two facts' character sets, averaged over all pairs."""
    return fmean(len(a & b) / len(a | b) for a, b in combinations(map(set, facts), 2))


def profile(corpus: Corpus) -> Profile:
    patterns = corpus.train + corpus.val + corpus.test
    similarities = []
    for pattern in sorted(patterns, key=stable_seed)[:_RULES_SAMPLED]:
        try:
            facts = varied_facts(Rule(pattern, dialect=corpus.dialect))
        except RuleError:
            continue  # a saved corpus may have been filtered by another sampler
        if len(facts) > 1:
            similarities.append(fact_similarity(facts))
    return Profile(similarities, [len(pattern) for pattern in patterns])


def plot(profiles: Mapping[str, Profile], path: Path) -> None:
    """Draw both panels, with an outline for each corpus."""
    from matplotlib.figure import Figure  # slow to import; without pyplot it needs no display

    figure = Figure(figsize=(10, 3.8), layout="constrained")
    left, right = figure.subplots(1, 2)
    for each in profiles.values():
        shares = [1 / len(each.similarities) for _ in each.similarities]
        left.hist(each.similarities, bins=20, range=(0, 1), weights=shares, histtype="step")
        right.hist(each.lengths, bins=range(1, MAX_LENGTH + 2, 2), histtype="step")
    left.set(xlabel="Jaccard similarity between a rule's facts", ylabel="Share of rules")
    right.set(xlabel="Rule length (characters)", ylabel="Rules")
    # Escaped, or a file name with two dollar signs would be typeset as mathematics.
    right.legend(right.patches, [label.replace("$", r"\$") for label in profiles], frameon=False)
    with replacing(path) as scratch:
        figure.savefig(scratch, format=path.suffix[1:].lower(), dpi=150)
