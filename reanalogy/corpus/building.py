"""Filter raw patterns, and split them into a corpus."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from reanalogy.corpus.corpus import SPLITS, Corpus, Funnel, Split
from reanalogy.rules import MAX_LENGTH, Dialect, Rule
from reanalogy.rules.dialects.translation import translation_hint
from reanalogy.rules.errors import InvalidRule, NoMatch, OnlyLongerMatches, RuleError
from reanalogy.utils.seeds import stable_seed
from reanalogy.utils.terminal import track

MIN_FACTS = 13  # twelve to show and one new
_DRAWS = (16, 48, 136)  # 200 in all; most rules pass on the first few, and some draw slowly
_SURROGATE = re.compile("[\ud800-\udfff]")

# Mistakes come first, so that a report which is cut short still shows them.
REASONS = (
    "unreadable",
    "ambiguous",
    "invalid",
    "lone_surrogate",
    "matches_nothing",
    "only_longer_matches",
    "gave_up",
    "too_long",
    "too_few_facts",
    "duplicate",
    "in_two_splits",
)
_REASON_OF_ERROR = {
    InvalidRule: "invalid",
    NoMatch: "matches_nothing",
    OnlyLongerMatches: "only_longer_matches",
}


class Dropped(Exception):
    """A pattern is dropped, for one of REASONS. The message gives the cause and any fix."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class Entry(NamedTuple):
    """One record of a source."""

    pattern: str
    where: str = ""  # such as "line 3"; only a user's own file has this
    split: Split | None = None  # if the source gives one
    dropped: Dropped | None = None  # if the reader has already dropped it


def build_corpus(
    name: str, entries: Sequence[Entry], dialect: Dialect, notices: Sequence[str] = ()
) -> Corpus:
    """Filter and split the entries. Their order has no effect on the fingerprint."""
    drops: list[tuple[str, str, str]] = []  # each one's reason, place and message
    passed: list[tuple[Entry, str]] = []  # each with its normal form
    seen: set[tuple[str, Split | None]] = set()
    for entry in track(entries, f"Filtering {name}", "patterns"):
        if entry.dropped:
            drops.append((entry.dropped.reason, entry.where, str(entry.dropped)))
        elif (entry.pattern, entry.split) not in seen:
            seen.add((entry.pattern, entry.split))
            try:
                passed.append((entry, _filter(entry, dialect)))
            except Dropped as error:
                drops.append((error.reason, entry.where, str(error)))

    # A rule that is given several splits stays in the first, so that no test rule is trained on.
    given = {form: s for s in reversed(SPLITS) for entry, form in passed if entry.split == s}
    kept: dict[Split, set[str]] = {split: set() for split in SPLITS}
    for entry, form in passed:
        split = given.get(form) or split_of_form(form)
        if entry.split in (None, split):
            kept[split].add(entry.pattern)
        else:
            message = f"it is in {entry.split}, but the same rule is in {split}"
            drops.append(("in_two_splits", entry.where, message))
    drops.sort(key=lambda drop: REASONS.index(drop[0]))
    counts = Counter(reason for reason, _, _ in drops)
    counts += Counter(duplicate=len(entries) - len(drops) - sum(map(len, kept.values())))
    skipped = tuple(f"{where}: {message}" for _, where, message in drops if where)
    funnel = Funnel(len(entries), dict(counts), skipped, tuple(notices))
    # Ordered by a hash, so that the first n rules of a split are a fair sample of it.
    train, val, test = (tuple(sorted(kept[split], key=stable_seed)) for split in SPLITS)
    return Corpus(name, dialect, train, val, test, funnel)


def split_of(rule: Rule) -> Split:
    """Split 80/10/10 by the normal form alone, so a rule has the same split in every corpus."""
    return split_of_form(rule.normal_form)


def split_of_form(normal_form: str) -> Split:
    tenth = stable_seed(normal_form) % 10
    return "train" if tenth < 8 else "val" if tenth == 8 else "test"


def varied_facts(rule: Rule) -> list[str]:
    """Return up to MIN_FACTS distinct, non-empty facts from 200 seeded draws."""
    rng = random.Random(stable_seed("filter", rule.pattern))
    facts: dict[str, None] = {}
    for count in _DRAWS:
        facts.update(dict.fromkeys(filter(None, rule.sample(count, seed=rng))))
        if len(facts) >= MIN_FACTS:
            break
    return list(facts)[:MIN_FACTS]


def _filter(entry: Entry, dialect: Dialect) -> str:
    """Return the entry's normal form if it passes the filter, or raise Dropped."""
    pattern = entry.pattern
    if len(pattern) > MAX_LENGTH:
        raise Dropped("too_long", f"{len(pattern)} characters, over the limit of {MAX_LENGTH}")
    if _SURROGATE.search(pattern):
        raise Dropped("lone_surrogate", "holds a lone surrogate, which UTF-8 can't encode")
    try:
        rule = Rule(pattern, dialect=dialect)
        found = len(varied_facts(rule))
        if found < MIN_FACTS:
            raise Dropped("too_few_facts", f"{pattern} gives {found} of {MIN_FACTS} facts needed")
        return rule.normal_form
    except RuleError as error:
        reason = _REASON_OF_ERROR.get(type(error), "gave_up")
        is_hinted = reason == "invalid" and entry.where and dialect == "python"
        hint = translation_hint(pattern) if is_hinted else ""
        raise Dropped(reason, f"{error}{hint}") from error
