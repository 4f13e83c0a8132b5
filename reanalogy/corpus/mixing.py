"""Several corpora as one, named as in `wild+kb13`, with no rule in two splits."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from reanalogy.corpus.building import split_of_form
from reanalogy.corpus.corpus import SPLITS, Corpus, Funnel
from reanalogy.errors import UserError
from reanalogy.rules import Rule, RuleError
from reanalogy.utils.seeds import stable_seed


def parts_of(name: str | None) -> list[str]:
    """The names in a mixture's name. Any other corpus is its own only part."""
    return [part.strip() for part in name.split("+")] if name else []


def mixture(name: str, parts: Sequence[Corpus]) -> Corpus:
    """Each split holds the rules of that split in any part, whatever the order of the parts."""
    if len({part.dialect for part in parts}) > 1:
        raise UserError(
            f"The parts of {name} are in different dialects. Ask for the python dialect, as in "
            "data.dialect=python, to read & and ~ as literals in all of them."
        )
    merged = ({pattern for part in parts for pattern in part.split(split)} for split in SPLITS)
    train, val, test = (tuple(sorted(patterns, key=stable_seed)) for patterns in merged)
    dropped = sum((Counter(part.funnel.dropped) for part in parts), Counter())
    dropped += Counter(duplicate=sum(part.kept for part in parts) - len(train + val + test))
    skipped = tuple(message for part in parts for message in part.funnel.skipped)
    notices = tuple(message for part in parts for message in part.funnel.notices)
    funnel = Funnel(sum(part.funnel.read for part in parts), dict(dropped), skipped, notices)
    return Corpus(name, parts[0].dialect, train, val, test, funnel)


def is_split_by_hash(corpus: Corpus) -> bool:
    """Whether each rule has the split that a published corpus would give it."""
    rules = ((pattern, split) for split in SPLITS for pattern in corpus.split(split))
    return all(split_of_form(_normal_form(pattern, corpus)) == split for pattern, split in rules)


def with_disjoint_splits(corpus: Corpus) -> Corpus:
    """Without the val and test rules that an earlier split holds, however it spells them."""
    earlier: set[str] = set()
    splits = []
    for split in SPLITS:
        forms = [(pattern, _normal_form(pattern, corpus)) for pattern in corpus.split(split)]
        splits.append(tuple(pattern for pattern, form in forms if form not in earlier))
        earlier.update(form for _, form in forms)
    train, val, test = splits
    removed = corpus.kept - len(train + val + test)
    dropped = Counter(corpus.funnel.dropped) + Counter(in_two_splits=removed)
    return replace(corpus, val=val, test=test, funnel=replace(corpus.funnel, dropped=dict(dropped)))


def _normal_form(pattern: str, corpus: Corpus) -> str:
    try:
        return Rule(pattern, corpus.dialect).normal_form
    except RuleError:  # a corpus that was saved by hand has passed no filter
        return pattern
