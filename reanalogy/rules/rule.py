"""`Rule`, the public interface of this package."""

from collections.abc import Collection, Iterable
from functools import cached_property
from random import Random, getrandbits
from typing import Literal

from reanalogy.rules.errors import InvalidRule, RuleError, quoted
from reanalogy.rules.matching.matcher import Matcher
from reanalogy.rules.sampling.likelihood import log_likelihood
from reanalogy.rules.sampling.sampler import Sampler
from reanalogy.rules.syntax import ast, brics_parser, python_parser
from reanalogy.rules.syntax.normal_form import normal_form
from reanalogy.rules.syntax.plain import plain_spelling

Dialect = Literal["python", "brics"]

MAX_LENGTH = 64  # of a fact, and of a rule in a corpus
MAX_PATTERN_LENGTH = 20_000

_FEATURES: dict[type, str] = {
    ast.CharClass: "class",
    ast.Alternation: "alternation",
    ast.Repeat: "repeat",
    ast.Anchor: "anchor",
    ast.Lookaround: "lookaround",
    ast.Backref: "backreference",
    ast.Conditional: "conditional",
    ast.Atomic: "atomic",
    ast.Intersection: "intersection",
    ast.Complement: "complement",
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
                self._matcher = Matcher(*python_parser.parse(pattern))
            else:
                self._matcher = Matcher(brics_parser.parse(pattern), None)
        except InvalidRule as error:
            raise InvalidRule(f"{quoted(pattern)} is not a valid rule: {error}") from None
        self.tree = self._matcher.tree

    def sample(
        self, n: int = 1, seed: int | Random | None = None, max_length: int = MAX_LENGTH
    ) -> list[str]:
        """Return `n` independent draws, which may repeat. A seed gives the same in any process."""
        if n < 0:
            raise RuleError(f"can't draw {n} facts; ask for 0 or more")
        if not 0 <= max_length <= 10_000:
            raise RuleError(f"the maximum length must be from 0 to 10,000, not {max_length}")
        if not isinstance(seed, Random):
            seed = Random(getrandbits(64) if seed is None else seed)
        try:
            return self._draw(n, seed, max_length)
        except RuleError as error:
            raise type(error)(f"can't sample {quoted(self.pattern)}: {error}") from None

    def _draw(self, n: int, rng: Random, max_length: int) -> list[str]:
        if self._sampler is None or self._sampler.room != max_length:
            self._sampler = self._new_sampler(max_length)
        return self._sampler.sample(n, rng)

    def _new_sampler(self, room: int) -> Sampler:
        return Sampler(self._matcher, room)

    def matches(self, text: str) -> bool:
        """Return whether the whole text matches, as `re.fullmatch` does."""
        return self._matcher.matches(text, whole=True)

    def matches_prefix(self, text: str) -> bool:
        """Return whether the start of the text matches, as `re.match` does."""
        return self._matcher.matches(text, whole=False)

    def log_likelihood(self, facts: Iterable[str]) -> float:
        """Return roughly the log-probability of drawing these facts. Higher is a tighter fit."""
        return log_likelihood(self.tree, facts)

    @cached_property
    def normal_form(self) -> str:
        """A canonical pattern. Rules that share one match the same ASCII strings."""
        return normal_form(self.tree)

    @cached_property
    def plain_spelling(self) -> str | None:
        """The rule in short, everyday Python syntax and without assertions, or None."""
        return plain_spelling(self.tree)

    @property
    def features(self) -> frozenset[str]:
        """The kinds of syntax used, such as "alternation" or "lookaround"."""
        kinds = set(map(type, ast.walk(self.tree, into_anchors=False)))
        return frozenset(name for kind, name in _FEATURES.items() if kind in kinds)

    def __repr__(self) -> str:
        dialect = "" if self.dialect == "python" else f", dialect={self.dialect!r}"
        return f"Rule({self.pattern!r}{dialect})"

    def __reduce__(self) -> tuple[type["Rule"], tuple[str, Dialect]]:
        return type(self), (self.pattern, self.dialect)


def distinct_facts(rule: Rule, n: int, rng: Random, *, exclude: Collection[str] = ()) -> list[str]:
    """Draw up to `n` distinct, non-empty facts of at most 64 bytes that aren't in `exclude`."""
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
