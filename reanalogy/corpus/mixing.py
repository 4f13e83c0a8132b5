"""Mix several corpora into one, as in `wild+kb13`, with no rule in two splits."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from reanalogy.corpus.building import split_of_form
from reanalogy.corpus.cache import cached
from reanalogy.corpus.corpus import SPLITS, Corpus, Funnel
from reanalogy.errors import UserError
from reanalogy.rules import Rule, RuleError
from reanalogy.utils.seeds import stable_seed
from reanalogy.utils.terminal import notice


def parts_of(name: str | None) -> list[str]:
    """Return the names of the corpora in a name such as `wild+kb13` or `wild`."""
    return [part.strip() for part in name.split("+")] if name else []


def mixture(name: str, parts: Sequence[Corpus]) -> Corpus:
    """Return the union of the corpora, split by split. Their order has no effect."""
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


def without_overlap(corpus: Corpus, from_file: Corpus) -> Corpus:
    """Drop the val and test rules that an earlier split holds in any spelling.

    `from_file` holds the rules that came from the user's file. Only their splits can overlap.
    """
    key = f"{corpus.name} {corpus.fingerprint} {corpus.funnel}"
    disjoint = cached("disjoint", key, lambda: _disjoint(corpus, from_file))
    if removed := corpus.kept - disjoint.kept:
        notice(f"Rules left out of val and test, since an earlier split has them too: {removed:,}.")
    return disjoint


def _disjoint(corpus: Corpus, from_file: Corpus) -> Corpus:
    given = ((pattern, split) for split in SPLITS for pattern in from_file.split(split))
    if all(split_of_form(_normal_form(pattern, corpus)) == split for pattern, split in given):
        return corpus  # which saves parsing all of a published corpus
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
