"""The beam search for likely rules, apart from the network: torch and NumPy both drive it."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from reanalogy.data.vocabulary import END, PAD, RULE, encode_prompt
from reanalogy.induction.drafts import Draft
from reanalogy.rules import MAX_LENGTH

WIDTH = 12
BRANCHES = 8  # next bytes tried for each beam


class BeamLimits(NamedTuple):
    width: int = WIDTH
    margin: float = 7  # nats behind the leader, beyond which a beam is dropped
    floor: float = -math.inf  # the log-probability below which it is dropped anyway


def rule_prompts(prompts: Sequence[Sequence[str]]) -> list[bytes]:
    """The tokens that ask for the rule of each prompt's facts."""
    return [encode_prompt(facts) + bytes([RULE]) for facts in prompts]


class Beams:
    """The beams of a batch of prompts, as rows. At first, each prompt has one empty beam."""

    def __init__(self, drafts: Sequence[Draft | None], limits: BeamLimits) -> None:
        self._searches = [_Search(draft, row, limits) for row, draft in enumerate(drafts)]

    @property
    def found(self) -> list[dict[str, float]]:
        """Each prompt's finished rules, with their log-probabilities."""
        return [search.found for search in self._searches]

    def advance(
        self, log_probabilities: list[list[float]], tokens: list[list[int]]
    ) -> tuple[list[int], list[int]]:
        """Take each row's likeliest tokens. Return each new row's last token and source row."""
        choices, first_row = list(zip(log_probabilities, tokens, strict=True)), 0
        for search in self._searches:
            count = len(search.beams)
            search.advance(first_row, choices)
            first_row += count
        beams = [beam for search in self._searches for beam in search.beams]
        return [beam.text[-1] for beam in beams], [beam.source for beam in beams]


class _Beam(NamedTuple):
    text: bytes
    log_probability: float
    draft: Draft | None  # None if nothing is pruned
    source: int  # the row of the cache that it goes on from


class _Search:
    def __init__(self, draft: Draft | None, row: int, limits: BeamLimits) -> None:
        self.beams = [_Beam(b"", 0.0, draft, row)]
        self.found: dict[str, float] = {}
        self._limits = limits

    def advance(self, first_row: int, choices: list[tuple[list[float], list[int]]]) -> None:
        """`choices` has the best log-probabilities of each row, and the tokens that have them."""
        options = [
            (beam.log_probability + gain, row, token, beam)
            for row, beam in enumerate(self.beams, first_row)
            for gain, token in zip(*choices[row], strict=True)
        ]
        self.beams, floor = [], self._floor()
        for total, row, token, (text, _, draft, _) in sorted(options, reverse=True):
            if total < floor or len(self.beams) == self._limits.width:
                break
            if token == END and (not draft or draft.fits()):
                with suppress(UnicodeDecodeError):
                    self.found[text.decode()] = total
            elif token < PAD and len(text) < MAX_LENGTH:
                longer = draft and draft.extended(token)
                if longer or not draft:
                    self.beams.append(_Beam(text + bytes([token]), total, longer, row))
                    floor = max(floor, total - self._limits.margin)

    def _floor(self) -> float:
        width, margin, floor = self._limits
        best = sorted(self.found.values(), reverse=True)
        return max([floor, *best[width - 1 :], *(top - margin for top in best[:1])])
