"""One prompt of the grid, and the scoring of replies to it."""

from dataclasses import dataclass, field
from random import Random

from reanalogy.rules import Dialect, MatchTimeout, Rule, RuleError
from reanalogy.rules.matching.budget import spend_shared
from reanalogy.scoring.episodes import Episode
from reanalogy.scoring.methods import BASELINE_METHODS, Method
from reanalogy.scoring.metrics import Sample, Scores, read_rule, score_fact, score_rule
from reanalogy.scoring.protocol import Goal, Reply, Request
from reanalogy.utils.seeds import stable_seed


@dataclass
class Trial:
    """An episode at one fact count, which judges the replies to its prompt."""

    episode: Episode
    n_facts: int
    attempt: int = 0  # counts up to `n_samples`
    # Methods and top-k values often infer the same rule, and scoring one takes some 45 matches.
    rule_scores: dict[tuple[str | None, Dialect], Scores] = field(default_factory=dict)

    @property
    def shown(self) -> tuple[str, ...]:
        return self.episode.shown[: self.n_facts]

    def seed(self, *purpose: int | str) -> int:
        first = stable_seed(self.episode.seed, self.n_facts, *purpose)
        return stable_seed(first, self.attempt) if self.attempt else first

    def request(self, goal: Goal, top_k: int, temperature: float = 1.0) -> Request:
        # One seed for both goals that start with a rule, so that they infer the same one.
        seed = self.seed("fact" if goal == "fact" else "rule", top_k)
        return Request(goal, top_k, seed, temperature)

    def reply_of(self, method: Method) -> Reply:
        """Run a method whose `reply` is a function."""
        assert callable(method.reply)
        return method.reply(self.shown, Random(self.seed(method.name)))

    def baseline_replies(self) -> dict[str, Reply]:
        return {method.name: self.reply_of(method) for method in BASELINE_METHODS}

    def judge(
        self, model: str, method: Method, top_k: int, reply: Reply, dialect: Dialect
    ) -> Sample:
        """Score a reply. `dialect` is that of the inferred rule."""
        episode, fact, timed_out = self.episode, reply.fact, False
        pattern, of_rule = None, {}
        if method.goal != "fact":
            pattern, inferred = reply.rule, read_rule(reply.rule, dialect, episode.sampler)
            if (pattern, dialect) not in self.rule_scores:
                self.rule_scores[pattern, dialect] = score_rule(inferred, episode, self.shown)
            of_rule = self.rule_scores[pattern, dialect]
            if method.goal == "rule":
                fact, timed_out = _draw(inferred, self.seed("draw", top_k))
        of_fact = score_fact(fact, episode.rule, self.shown)
        timed_out = any([timed_out, of_fact["timed_out"], of_rule.get("timed_out")])
        timed_out = timed_out or not spend_shared(0)
        return Sample(
            model=model,
            method=method.name,
            top_k=top_k,
            n_facts=self.n_facts,
            rule=episode.pattern,
            dialect=episode.dialect,
            features=tuple(sorted(episode.rule.features)),
            facts=self.shown,
            fact=fact,
            inferred_rule=pattern,
            scores=of_fact | of_rule | {"timed_out": float(timed_out)},
            attempt=self.attempt,
            counterexamples=episode.counterexamples,
        )


def _draw(rule: Rule | None, seed: int) -> tuple[str | None, bool]:
    """Return one fact drawn from an inferred rule, or None, and whether that timed out."""
    try:
        return (None if rule is None else rule.sample(1, seed=seed)[0]), False
    except RuleError as error:
        return None, isinstance(error, MatchTimeout)
