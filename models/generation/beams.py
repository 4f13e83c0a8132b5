"""The bookkeeping of the beam search for rules, shared by the torch and NumPy models."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from reanalogy.data.vocabulary import END, PAD, RULE, encode_prompt
from reanalogy.induction.prefixes import PartialRule
from reanalogy.rules import MAX_LENGTH

_WIDTH = 12
BRANCHES = 8  # next bytes tried for each beam


class BeamLimits(NamedTuple):
    margin: float = 7  # nats behind the best, beyond which a beam is dropped
    floor: float = -math.inf  # the log-probability below which it is dropped anyway


def rule_prompts(prompts: Sequence[Sequence[str]]) -> list[bytes]:
    """Return the tokens that ask for the rule of each prompt's facts."""
    return [encode_prompt(facts) + bytes([RULE]) for facts in prompts]


class _Beam(NamedTuple):
    text: bytes
    log_probability: float
    partial: PartialRule | None  # None if nothing is pruned
    source: int  # the row of the cache that it continues


class Beams:
    """The beams of a batch of prompts, one per row. At first, each prompt has one empty beam."""

    def __init__(self, partials: Sequence[PartialRule | None], limits: BeamLimits) -> None:
        self.found: list[dict[str, float]] = [{} for _ in partials]  # rules, by prompt
        self._beams = [[_Beam(b"", 0.0, partial, row)] for row, partial in enumerate(partials)]
        self._limits = limits

    def advance(
        self, log_probabilities: list[list[float]], tokens: list[list[int]]
    ) -> tuple[list[int], list[int]]:
        """Take each row's likeliest tokens. Return each new row's last token and source row."""
        first_row = 0
        for prompt, beams in enumerate(self._beams):
            options = [
                (beam.log_probability + log_prob, row, token, beam)
                for row, beam in enumerate(beams, first_row)
                for log_prob, token in zip(log_probabilities[row], tokens[row], strict=True)
            ]
            self._beams[prompt] = self._select(options, self.found[prompt])
            first_row += len(beams)
        rows = [beam for beams in self._beams for beam in beams]
        return [beam.text[-1] for beam in rows], [beam.source for beam in rows]

    def _select(
        self, options: list[tuple[float, int, int, _Beam]], found: dict[str, float]
    ) -> list[_Beam]:
        """Return one prompt's next beams, and add its finished rules to `found`."""
        margin, floor = self._limits
        best = sorted(found.values(), reverse=True)
        if best:
            floor = max(floor, best[0] - margin, *best[_WIDTH - 1 :])
        beams: list[_Beam] = []
        for total, row, token, (text, _, partial, _) in sorted(options, reverse=True):
            if total < floor or len(beams) == _WIDTH:
                break
            if token == END and (not partial or partial.fits()):
                with suppress(UnicodeDecodeError):
                    found[text.decode()] = total
            elif token < PAD and len(text) < MAX_LENGTH:
                longer = partial and partial.extended(token)
                if longer or not partial:
                    beams.append(_Beam(text + bytes([token]), total, longer, row))
                    floor = max(floor, total - margin)
        return beams
