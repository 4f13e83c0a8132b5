"""Rules for people's examples, which may be few, many, long, dirty, and anything but uniform."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import filterfalse, islice
from random import Random

from reanalogy.induction.charsets import shape
from reanalogy.induction.drafts import PrefixMatcher
from reanalogy.induction.fits import Column, Fit, by_bits
from reanalogy.induction.leaves import Runs, enumeration
from reanalogy.induction.outliers import branches, rare_values
from reanalogy.induction.proposals import proposed_fits
from reanalogy.induction.repair import Repairer
from reanalogy.induction.search import Search
from reanalogy.induction.verifying import Evidence, Proposer, fits
from reanalogy.induction.writing import written
from reanalogy.rules import Rule, RuleError
from reanalogy.rules.syntax.plain import literal
from reanalogy.rules.syntax.tree import Node, Text, either

Examples = tuple[tuple[str, ...], tuple[str, ...]]  # to match, with their repeats; and to reject

_BATCH_SIZE = 48
_MOST_STUDIED = 50  # of the examples, and of the counterexamples; the rest only check the result
_MOST_LISTED = 300  # different values
_ROUNDS = 6
_MOST_RULES = 5
_FAR_FETCHED = 25  # bits more than the best rule


def infer_rules(model: Proposer, sets: Sequence[Examples]) -> list[list[Rule]]:
    """For each set, at least one rule, best first. No example may be a counterexample too."""
    tasks = [_Task(*examples) for examples in sets]
    asked = sorted((task for task in tasks if task.prompt), key=lambda t: len("".join(t.prompt)))
    proposals: dict[_Task, dict[str, float]] = {}
    for start in range(0, len(asked), _BATCH_SIZE):
        batch = asked[start : start + _BATCH_SIZE]
        drafts = [PrefixMatcher(task.studied).blank() for task in batch]
        proposals |= zip(batch, model.propose([t.prompt for t in batch], drafts), strict=True)
    return [task.rules(proposals.get(task, {})) for task in tasks]


class _Task:
    """One set of examples. Its rare values are set aside, so that they can't loosen the rule."""

    def __init__(self, examples: Sequence[str], unwanted: Sequence[str]) -> None:
        self._rare = rare_values(examples)
        self._counts = Counter(filterfalse(set(self._rare).__contains__, examples))
        self._unwanted = unwanted
        self.studied = _sample(list(self._counts))
        # The model has seen few letters or digits beyond ASCII, and its rules for them are loose.
        foreign = any(char.isalnum() and not char.isascii() for char in "".join(self.studied))
        self.prompt = [] if foreign else Evidence(self.studied).prompt

    def rules(self, proposals: Mapping[str, float]) -> list[Rule]:
        found: dict[str, Rule] = {}
        for tree in self._trees(proposals):
            with suppress(RuleError):
                rule = self._with_rare_values(tree)
                if not found:
                    rule = self._naming_counterexamples(rule)
                if rule.normal_form not in found and fits(rule, [*self._counts], self._unwanted):
                    found[rule.normal_form] = rule
        if found:
            return list(found.values())
        with suppress(RuleError):  # too many to name, so the examples are named instead
            return [Rule(written(either(map(Text, [*self._counts, *self._rare]))))]
        raise RuleError(
            "Found no rule of a usable size for these strings. Give fewer or shorter ones."
        )

    def _trees(self, proposals: Mapping[str, float]) -> Iterator[Node]:
        """The best fits to a sample, which grows by what the best fit so far gets wrong."""
        wanted, unwanted = self.studied, _sample(self._unwanted)
        for _ in range(_ROUNDS):
            ranked = self._ranked(wanted, unwanted, proposals)
            missed, taken = self._mistakes(ranked[0].tree)
            if not missed and set(taken) <= set(unwanted):
                break
            wanted += _varied(missed)
            unwanted += _varied(list(filterfalse(unwanted.__contains__, taken)))
        close = (fit.tree for fit in ranked if fit.bits < ranked[0].bits + _FAR_FETCHED)
        yield from islice({written(tree): tree for tree in close}.values(), _MOST_RULES)
        if missed:  # the values are too irregular for any sample to stand for them
            yield Runs(tuple(self._counts)).best().tree

    def _ranked(
        self, wanted: Column, unwanted: Column, proposals: Mapping[str, float]
    ) -> list[Fit]:
        search = Search(wanted)
        found = [*search.fits(wanted), *proposed_fits(proposals, wanted, search)]
        found = list(filter(search.is_safe, found))
        if len(self._counts) <= min(_MOST_LISTED, self._counts.total() - 1):
            found.append(enumeration(self._counts, min(found, key=by_bits)))
        if unwanted:
            found = Repairer(search, unwanted).repaired(found)
        return sorted(found, key=by_bits)

    def _mistakes(self, tree: Node) -> tuple[list[str], list[str]]:
        """The examples that it misses, and the counterexamples that it takes."""
        with suppress(RuleError):
            matches = Rule(written(tree)).matches
            return list(filterfalse(matches, self._counts)), list(filter(matches, self._unwanted))
        return list(self._counts), []

    def _with_rare_values(self, tree: Node) -> Rule:
        rule = Rule(written(tree))
        return Rule(written(either([tree, *branches(self._rare, rule, self._unwanted)])))

    def _naming_counterexamples(self, rule: Rule) -> Rule:
        if taken := list(filter(rule.matches, self._unwanted)):
            return Rule(rf"(?!(?:{'|'.join(map(literal, taken))})\Z){rule.pattern}")
        return rule


def _sample(texts: Sequence[str]) -> Column:
    return tuple(Random(0).sample(texts, _MOST_STUDIED) if len(texts) > _MOST_STUDIED else texts)


def _varied(texts: Sequence[str]) -> Column:
    """The shortest, the longest, and a few with different kinds of character."""
    kinds = {frozenset(shape(text)): text for text in texts}
    ends = [min(texts, key=len), max(texts, key=len)] if texts else []
    return tuple(dict.fromkeys([*ends, *kinds.values()]))[:12]
