"""The paper's Figure 2: how alike a rule's facts are, and how long rules are."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations
from pathlib import Path
from statistics import fmean, median

from reanalogy.corpus.building import varied_facts
from reanalogy.corpus.corpus import Corpus
from reanalogy.rules import MAX_LENGTH, Rule, RuleError
from reanalogy.utils.files import replacing
from reanalogy.utils.seeds import stable_seed
from reanalogy.utils.terminal import track, visible

PLOT_SUFFIXES = (".png", ".pdf", ".svg")
_RULES_SAMPLED = 2000


def fact_similarity(facts: Sequence[str]) -> float:
    """Return the Jaccard index of two facts' character sets, averaged over all pairs."""
    return fmean(len(a & b) / len(a | b) for a, b in combinations(map(set, facts), 2))


def similarities(corpus: Corpus) -> Iterator[float]:
    """Yield `fact_similarity` for each rule in a fixed sample of the corpus."""
    sample = sorted(corpus.patterns, key=stable_seed)[:_RULES_SAMPLED]
    for pattern in track(sample, f"Comparing facts of {visible(corpus.name)}", "rules"):
        with suppress(RuleError):  # a saved corpus may have been filtered by another sampler
            facts = varied_facts(Rule(pattern, dialect=corpus.dialect))
            if len(facts) > 1:
                yield fact_similarity(facts)


def plot(corpora: Mapping[str, Corpus], path: Path) -> None:
    """Draw both panels, with a labelled outline for each corpus."""
    from matplotlib.figure import Figure  # slow to import; without pyplot it needs no display

    figure = Figure(figsize=(10, 3.8), layout="constrained")
    left, right = figure.subplots(1, 2)
    legend = []
    for label, corpus in corpora.items():
        values = list(similarities(corpus))
        shares = [1 / len(values) for _ in values]
        left.hist(values, bins=20, range=(0, 1), weights=shares, histtype="step")
        lengths = [len(pattern) for pattern in corpus.patterns]
        right.hist(lengths, bins=range(1, MAX_LENGTH + 2, 2), histtype="step")
        # Escaped, or a file name with two dollar signs would be typeset as mathematics.
        name = visible(label).replace("$", r"\$")
        legend.append(f"{name} (median {median(values):.2f})" if values else name)
    left.set(xlabel="Jaccard similarity between a rule's facts", ylabel="Share of rules")
    right.set(xlabel="Rule length (characters)", ylabel="Rules")
    left.legend(left.patches, legend, frameon=False)
    with replacing(path) as scratch:
        figure.savefig(scratch, format=path.suffix[1:].lower(), dpi=150)
