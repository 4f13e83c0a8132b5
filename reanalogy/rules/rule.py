"""`Rule`, the face of this package."""

from collections.abc import Collection, Iterable
from functools import cached_property
from random import Random, getrandbits
from typing import Literal

from reanalogy.rules.errors import InvalidRule, RuleError, quoted
from reanalogy.rules.likelihood import log_likelihood
from reanalogy.rules.matching.matcher import Matcher
from reanalogy.rules.sampling.sampler import Sampler
from reanalogy.rules.syntax import brics_syntax, python_syntax, tree
from reanalogy.rules.syntax.charclass import CharClass
from reanalogy.rules.syntax.normal_form import normal_form
from reanalogy.rules.syntax.plain import plain_spelling

Dialect = Literal["python", "brics"]

MAX_LENGTH = 64  # of a fact, and of a rule in a corpus
MAX_PATTERN_LENGTH = 20_000

_FEATURES: dict[type, str] = {
    CharClass: "class",
    tree.Either: "alternation",
    tree.Repeat: "repeat",
    tree.Anchor: "anchor",
    tree.Look: "lookaround",
    tree.Backref: "backreference",
    tree.Conditional: "conditional",
    tree.Atomic: "atomic",
    tree.Both: "intersection",
    tree.Not: "complement",
}


class Rule:
    """A regex that can be sampled and matched, in bounded time whatever the pattern."""

    def __init__(self, pattern: str, dialect: Dialect = "python") -> None:
        if not isinstance(pattern, str):
            raise InvalidRule(f"a pattern must be a str, not {type(pattern).__name__}")
        if dialect not in ("python", "brics"):
            raise InvalidRule(f"unknown dialect {dialect!r}; use 'python' or 'brics'")
        self.pattern = pattern
        self.dialect = dialect
        self._sampler: Sampler | None = None
        try:
            if len(pattern) > MAX_PATTERN_LENGTH:
                raise InvalidRule(f"it is longer than {MAX_PATTERN_LENGTH:,} characters")
            if dialect == "python":
                self._matcher = Matcher(*python_syntax.parse(pattern))
            else:
                self._matcher = Matcher(brics_syntax.parse(pattern), None)
        except InvalidRule as error:
            raise InvalidRule(f"{quoted(pattern)} is not a valid rule: {error}") from None

    def sample(
        self, n: int = 1, seed: int | Random | None = None, max_length: int = MAX_LENGTH
    ) -> list[str]:
        """Independent draws, so repeats can occur. A seed gives the same ones in any process."""
        if n < 0:
            raise RuleError(f"can't draw {n} facts; ask for 0 or more")
        if self._sampler is None or self._sampler.room != max_length:
            if not 0 <= max_length <= 10_000:
                raise RuleError(f"the maximum length must be from 0 to 10,000, not {max_length}")
            self._sampler = self._new_sampler(max_length)
        if not isinstance(seed, Random):
            seed = Random(getrandbits(64) if seed is None else seed)
        try:
            return self._sampler.sample(n, seed)
        except RuleError as error:
            raise type(error)(f"can't sample {quoted(self.pattern)}: {error}") from None

    def _new_sampler(self, room: int) -> Sampler:
        return Sampler(self._matcher, room)

    def matches(self, text: str) -> bool:
        """Whether the whole text matches, as with `re.fullmatch`."""
        return self._matcher.matches(text, whole=True)

    def matches_prefix(self, text: str) -> bool:
        """Whether the start of the text matches, as with `re.match`."""
        return self._matcher.matches(text, whole=False)

    def log_likelihood(self, facts: Iterable[str]) -> float:
        """Roughly, the log of the chance that draws would be these facts: how tightly it fits."""
        return log_likelihood(self._matcher.tree, facts)

    @cached_property
    def normal_form(self) -> str:
        """A spelling shared by rules that plainly mean the same on ASCII text."""
        return normal_form(self._matcher.tree)

    @cached_property
    def plain_spelling(self) -> str | None:
        """The rule in short, everyday Python syntax, without its assertions, if it can be."""
        return plain_spelling(self._matcher.tree)

    @property
    def features(self) -> frozenset[str]:
        """The kinds of syntax used, such as "alternation" or "lookaround"."""
        kinds = set(map(type, tree.walk(self._matcher.tree, into_anchors=False)))
        return frozenset(name for kind, name in _FEATURES.items() if kind in kinds)

    def __repr__(self) -> str:
        dialect = "" if self.dialect == "python" else f", dialect={self.dialect!r}"
        return f"Rule({self.pattern!r}{dialect})"

    def __reduce__(self) -> tuple[type["Rule"], tuple[str, Dialect]]:
        return type(self), (self.pattern, self.dialect)


def distinct_facts(rule: Rule, n: int, rng: Random, *, exclude: Collection[str] = ()) -> list[str]:
    """Up to `n` different, non-empty facts of at most 64 bytes; fewer if no more turn up."""
    facts: dict[str, None] = {}
    for size in (n, n + 4, 4 * n + 16, 200):
        if len(facts) >= n:
            break
        try:
            draws = rule.sample(size, rng)
        except RuleError:
            break
        for fact in draws:
            if 0 < len(fact.encode()) <= MAX_LENGTH and fact not in exclude:
                facts[fact] = None
    return list(facts)[:n]
