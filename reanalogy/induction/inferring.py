"""The pipeline behind `infer`, for examples that may be few, many, long or dirty."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import filterfalse, islice
from random import Random

from reanalogy.induction.atoms import ClassRuns, enumeration
from reanalogy.induction.candidates import Candidate, Column, by_bits
from reanalogy.induction.charsets import shape
from reanalogy.induction.outliers import branches, rare_values
from reanalogy.induction.prefixes import PrefixMatcher
from reanalogy.induction.proposals import proposed_candidates
from reanalogy.induction.repair import Repairer
from reanalogy.induction.search import Search
from reanalogy.induction.verifying import Proposer, fits, prompt_facts
from reanalogy.rules import Rule, RuleError
from reanalogy.rules.syntax import ast
from reanalogy.rules.syntax.plain import literal, readable

Examples = tuple[tuple[str, ...], tuple[str, ...]]  # to match, with their repeats; and to reject

_BATCH_SIZE = 48
_SAMPLE_SIZE = 50  # of the examples, and of the counterexamples; the rest only check the result
_MAX_LISTED = 300  # different values
_ROUNDS = 6
_MAX_RULES = 5
_MAX_EXTRA_BITS = 25  # over the best rule, for another to be shown


def infer_rules(model: Proposer, sets: Sequence[Examples]) -> list[list[Rule]]:
    """Return each set's rules, best first. No example may also be a counterexample."""
    tasks = [_Task(*examples) for examples in sets]
    asked = sorted((task for task in tasks if task.prompt), key=lambda t: len("".join(t.prompt)))
    proposals: dict[_Task, dict[str, float]] = {}
    for start in range(0, len(asked), _BATCH_SIZE):
        batch = asked[start : start + _BATCH_SIZE]
        partials = [PrefixMatcher(task.sample).empty_rule() for task in batch]
        proposals |= zip(batch, model.propose([t.prompt for t in batch], partials), strict=True)
    return [task.rules(proposals.get(task, {})) for task in tasks]


class _Task:
    """One set of examples. Its rare values are set aside, so that they can't loosen the rule."""

    def __init__(self, examples: Sequence[str], unwanted: Sequence[str]) -> None:
        self._rare = rare_values(examples)
        self._counts = Counter(filterfalse(set(self._rare).__contains__, examples))
        self._unwanted = unwanted
        self.sample = _sample(list(self._counts))
        # The model has seen few letters or digits beyond ASCII, and its rules for them are loose.
        beyond_ascii = any(char.isalnum() and not char.isascii() for char in "".join(self.sample))
        self.prompt = [] if beyond_ascii else prompt_facts(self.sample)

    def rules(self, proposals: Mapping[str, float]) -> list[Rule]:
        found: dict[str, Rule] = {}
        for tree in self._trees(proposals):
            with suppress(RuleError):
                rare = branches(self._rare, Rule(readable(tree)), self._unwanted)
                rule = Rule(readable(ast.alternation([tree, *rare])))
                # Only the best rule may exclude counterexamples by listing them.
                if not found and (accepted := list(filter(rule.matches, self._unwanted))):
                    rule = Rule(rf"(?!(?:{'|'.join(map(literal, accepted))})\Z){rule.pattern}")
                if rule.normal_form not in found and fits(rule, [*self._counts], self._unwanted):
                    found[rule.normal_form] = rule
        if found:
            return list(found.values())
        with suppress(RuleError):  # too many counterexamples to list, so list the examples
            return [Rule(readable(ast.alternation(map(ast.Literal, [*self._counts, *self._rare]))))]
        raise RuleError(
            "Found no rule of a usable size for these strings. Give fewer or shorter ones."
        )

    def _trees(self, proposals: Mapping[str, float]) -> Iterator[ast.Node]:
        """Yield the best trees for a sample, which grows by the best tree's mistakes."""
        wanted, unwanted = self.sample, _sample(self._unwanted)
        for _ in range(_ROUNDS):
            ranked = self._ranked(wanted, unwanted, proposals)
            missed, accepted = self._mistakes(ranked[0].tree)
            if not missed and set(accepted) <= set(unwanted):
                break
            wanted += _varied(missed)
            unwanted += _varied(list(filterfalse(unwanted.__contains__, accepted)))
        close = (one.tree for one in ranked if one.bits < ranked[0].bits + _MAX_EXTRA_BITS)
        yield from islice({readable(tree): tree for tree in close}.values(), _MAX_RULES)
        if missed:  # the values are too irregular for any sample to stand for them
            yield ClassRuns(tuple(self._counts), any_script=False).best().tree

    def _ranked(
        self, wanted: Column, unwanted: Column, proposals: Mapping[str, float]
    ) -> list[Candidate]:
        search = Search(wanted)
        found = [*search.candidates(wanted), *proposed_candidates(proposals, wanted, search)]
        found = list(filter(search.is_safe, found))
        if len(self._counts) <= min(_MAX_LISTED, self._counts.total() - 1):
            found.append(enumeration(self._counts, min(found, key=by_bits)))
        if unwanted:
            found = Repairer(search, unwanted).repaired(found)
        return sorted(found, key=by_bits)

    def _mistakes(self, tree: ast.Node) -> tuple[list[str], list[str]]:
        """Return the examples that the tree rejects, and the counterexamples that it accepts."""
        with suppress(RuleError):
            matches = Rule(readable(tree)).matches
            return list(filterfalse(matches, self._counts)), list(filter(matches, self._unwanted))
        return list(self._counts), []


def _sample(texts: Sequence[str]) -> Column:
    return tuple(Random(0).sample(texts, _SAMPLE_SIZE) if len(texts) > _SAMPLE_SIZE else texts)


def _varied(texts: Sequence[str]) -> Column:
    """Pick the shortest text, the longest, and a few with different kinds of character."""
    kinds = {frozenset(shape(text)): text for text in texts}
    ends = [min(texts, key=len), max(texts, key=len)] if texts else []
    return tuple(dict.fromkeys([*ends, *kinds.values()]))[:12]
