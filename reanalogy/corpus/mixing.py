"""Several corpora as one, named as in `wild+kb13`."""

from collections import Counter
from collections.abc import Sequence

from reanalogy.corpus.corpus import SPLITS, Corpus, Funnel
from reanalogy.errors import UserError
from reanalogy.seeds import stable_seed


def parts_of(name: str | None) -> list[str]:
    """The names in a mixture's name. Any other corpus is its own only part."""
    return [part.strip() for part in name.split("+")] if name else []


def mixture(name: str, parts: Sequence[Corpus]) -> Corpus:
    """Each rule once, in the split that it had. The order of the parts has no effect."""
    if len({part.dialect for part in parts}) > 1:
        raise UserError(
            f"The parts of {name} are in different dialects. Ask for the python dialect, as in "
            "data.dialect=python, to read & and ~ as literals in all of them."
        )
    taken: set[str] = set()
    splits = []
    for split in SPLITS:  # train comes first, since a saved corpus may have been split otherwise
        patterns = {pattern for part in parts for pattern in part.split(split)} - taken
        splits.append(tuple(sorted(patterns, key=stable_seed)))
        taken |= patterns
    dropped = sum((Counter(part.funnel.dropped) for part in parts), Counter())
    dropped += Counter(duplicate=sum(part.kept for part in parts) - len(taken))
    skipped = tuple(message for part in parts for message in part.funnel.skipped)
    notices = tuple(message for part in parts for message in part.funnel.notices)
    funnel = Funnel(sum(part.funnel.read for part in parts), dict(dropped), skipped, notices)
    train, val, test = splits
    return Corpus(name, parts[0].dialect, train, val, test, funnel)
