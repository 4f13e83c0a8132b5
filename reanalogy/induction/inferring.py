"""Rules for people's examples, which may be few, many, long, dirty, and anything but uniform."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import filterfalse
from random import Random

from reanalogy.induction.charsets import shape
from reanalogy.induction.drafts import PrefixMatcher
from reanalogy.induction.fits import Column, Fit, Runs, enumeration
from reanalogy.induction.outliers import strays
from reanalogy.induction.proposals import fitted_proposals
from reanalogy.induction.repair import Repairer
from reanalogy.induction.search import Search, by_bits
from reanalogy.induction.verifying import Evidence, Proposer
from reanalogy.induction.writing import written
from reanalogy.rules import Rule, RuleError
from reanalogy.rules.plain import literal
from reanalogy.rules.tree import Node, Text, either

__all__ = ["Examples", "infer_rules", "strays"]

Examples = tuple[tuple[str, ...], tuple[str, ...]]  # to match, with repeats, and to reject

_MOST_STUDIED = 50
_ROUNDS = 5
_MOST_RULES = 6
_FAR_FETCHED = 25  # bits more than the best rule


def infer_rules(model: Proposer, sets: Sequence[Examples]) -> list[list[Rule]]:
    """For each set, at least one rule, best first. No example may be a counterexample too."""
    tasks = [_Task(*examples) for examples in sets]
    prompts = {task: Evidence(task.studied).prompt for task in tasks}
    asked = [task for task in tasks if prompts[task]]
    drafts = [PrefixMatcher(task.studied).blank() for task in asked]
    proposals = dict(zip(asked, model.propose([prompts[t] for t in asked], drafts), strict=True))
    return [task.rules(proposals.get(task, {})) for task in tasks]


class _Task:
    def __init__(self, examples: Sequence[str], unwanted: Sequence[str]) -> None:
        self._counts = Counter(examples)
        self._strays = strays(examples)
        for stray in self._strays:
            del self._counts[stray]
        self._unwanted = unwanted
        self.studied = _sample(list(self._counts))

    def rules(self, proposals: Mapping[str, float]) -> list[Rule]:
        found: dict[str, Rule] = {}
        for fit in self._ranked(proposals):
            with suppress(RuleError):
                rule = self._completed(fit.tree)
                if any(map(rule.matches, self._unwanted)):
                    if found:
                        continue
                    rule = self._naming(rule)
                found.setdefault(rule.normal_form, rule)
        if found:
            return list(found.values())
        with suppress(RuleError):  # too many to name, so the examples are named instead
            return [Rule(written(either(map(Text, [*self._counts, *self._strays]))))]
        raise RuleError(
            "Found no rule of a usable size for these strings. Give fewer or shorter ones."
        )

    def _ranked(self, proposals: Mapping[str, float]) -> list[Fit]:
        """Fits that match every example. It studies a sample, and adds what the best gets wrong."""
        wanted, unwanted = self.studied, _sample(self._unwanted)
        for _ in range(_ROUNDS):
            fits = self._candidates(wanted, unwanted, proposals)
            best = Rule(written(fits[0].tree))
            missed = list(filterfalse(best.matches, self._counts))
            taken = [text for text in self._unwanted if best.matches(text) and text not in unwanted]
            if not missed and not taken:
                break
            wanted, unwanted = wanted + _varied(missed), unwanted + _varied(taken)
        fits = [fit for fit in fits if fit.bits < fits[0].bits + _FAR_FETCHED][:_MOST_RULES]
        if len(wanted) < len(self._counts):
            fits = [f for f in fits if all(map(Rule(written(f.tree)).matches, self._counts))]
        return fits or [Runs(tuple(self._counts)).best()]

    def _candidates(
        self, wanted: Column, unwanted: Column, proposals: Mapping[str, float]
    ) -> list[Fit]:
        search = Search(wanted)
        fits = [*search.fits(wanted), *fitted_proposals(proposals, wanted, search)]
        if len(self._counts) <= _MOST_STUDIED and self._counts.total() > len(self._counts):
            fits.append(enumeration(self._counts, min(fits, key=by_bits)))
        if unwanted:
            fits = Repairer(search, unwanted).repaired(fits)
        return sorted(filter(search.is_safe, fits), key=by_bits)

    def _completed(self, tree: Node) -> Rule:
        """The rule, with a branch for each stray that it lacks."""
        rule = Rule(written(tree))
        lacking = [Text(stray) for stray in self._strays if not rule.matches(stray)]
        return Rule(written(either([tree, *lacking]))) if lacking else rule

    def _naming(self, rule: Rule) -> Rule:
        named = "|".join(literal(text) for text in self._unwanted if rule.matches(text))
        return Rule(rf"(?!(?:{named})\Z){rule.pattern}")


def _sample(texts: Sequence[str]) -> Column:
    return tuple(Random(0).sample(texts, _MOST_STUDIED) if len(texts) > _MOST_STUDIED else texts)


def _varied(texts: Sequence[str]) -> Column:
    """The shortest, the longest, and a few with different kinds of character."""
    kinds = {frozenset(shape(text)): text for text in texts}
    ends = [min(texts, key=len), max(texts, key=len)] if texts else []
    return tuple(dict.fromkeys([*ends, *kinds.values()]))[:12]
