"""From options to items. Each has its own seed, so no item depends on how many are drawn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, product
from random import Random

from reanalogy.errors import UserError
from reanalogy.suites.suite import Item
from reanalogy.suites.symbolic import prompts
from reanalogy.suites.symbolic.experiments import ERRORS, FLAWS, Experiment, Problem, pose
from reanalogy.suites.symbolic.grouping import POLYGONS, Grouping
from reanalogy.suites.symbolic.judging import judge
from reanalogy.suites.symbolic.mapping import SHIFT, Mapping, permutation
from reanalogy.suites.symbolic.options import Options, Task
from reanalogy.suites.symbolic.ordering import Ordering
from reanalogy.suites.symbolic.puzzle import Puzzle
from reanalogy.suites.symbolic.sentences import LENGTHS, our_sentences, read_sentences
from reanalogy.utils.seeds import stable_seed


@dataclass(frozen=True)
class _Setting:
    task: Task
    experiment: Experiment
    shots: int
    errors: int
    polygons: int
    chain_of_thought: bool
    shift: bool

    @property
    def name(self) -> str:
        studied = {
            f"{self.errors} errors": self.errors != ERRORS,
            f"{self.polygons} polygons": self.polygons != POLYGONS,
            "chain of thought": self.chain_of_thought,
            "shift": self.shift,
        }
        return ", ".join([f"{self.shots}-shot", *(name for name in studied if studied[name])])


def items(options: Options, seed: int, limit: int | None) -> Iterator[Item]:
    sentences = _sentences(options) if "mapping" in options.tasks else []
    decks = {
        draw: Random(stable_seed(seed, draw)).sample(sentences, len(sentences))
        for draw in options.seeds
    }
    return (
        _item(setting, decks[draw], seed, draw, index)
        for setting in _settings(options)
        for draw, index in islice(_places(options), limit)
    )


def _settings(options: Options) -> Iterator[_Setting]:
    for task, experiment in product(options.tasks, options.experiments):
        for chain_of_thought, shots, errors, polygons in product(
            options.chain_of_thought if experiment == "application" else [False],
            options.shots,
            options.errors if experiment in FLAWS else [ERRORS],
            options.polygons if task == "grouping" else [POLYGONS],
        ):
            shift = task == "mapping" and options.cipher == "shift"
            yield _Setting(task, experiment, shots, errors, polygons, chain_of_thought, shift)


def _places(options: Options) -> Iterator[tuple[int, int]]:
    """A corrupted item and a clean one from each seed in turn, so any prefix is balanced."""
    for index in range(0, options.n_items, 2):
        for draw in options.seeds:
            yield from ((draw, index), (draw, index + 1))


def _sentences(options: Options) -> list[str]:
    found = read_sentences(options.sentences) if options.sentences else our_sentences()
    variety = max(ERRORS, *options.errors)
    usable = [text for text in found if len(SHIFT.keys() & text.lower()) >= variety]
    if len(usable) <= max(options.shots):
        raise UserError(
            f"Mapping needs {max(options.shots) + 1} sentences of {LENGTHS[0]} to {LENGTHS[-1]} "
            f"characters with {variety} or more different English letters, and "
            f"{options.sentences or 'the built-in set'} has {len(usable)}. Give suite.sentences "
            "a text file with more, one a line, or lower suite.shots or suite.errors."
        )
    return usable


def _item(setting: _Setting, deck: Sequence[str], seed: int, draw: int, index: int) -> Item:
    def problem(slot: int, errors: int, polygons: int) -> Problem:
        """Slot 0 is the question. Its puzzle is the same in every experiment and setting."""
        rng = Random(stable_seed(seed, draw, setting.task, index, slot))
        puzzle: Puzzle
        if setting.task == "grouping":
            puzzle = Grouping(rng, polygons)
        elif setting.task == "ordering":
            puzzle = Ordering(rng)
        else:
            rules = SHIFT if setting.shift else permutation(rng)
            puzzle = Mapping(rules, deck[(index + slot) % len(deck)])
        return pose(setting.experiment, puzzle, errors, rng)

    question = problem(0, 0 if index % 2 else setting.errors, setting.polygons)
    # The studies change only the question. The shots' answers say nothing about its answer.
    rng = Random(stable_seed(seed, draw, index // 2))
    shot_errors = [n for _ in range(setting.shots) for n in rng.sample([0, ERRORS], 2)]
    shots = [problem(n + 1, shot_errors[n], POLYGONS) for n in range(setting.shots)]
    return Item(
        task=f"{setting.task}/{setting.experiment}",
        setting=setting.name,
        id=f"{draw}-{index}",
        prompt=prompts.prompt(question, shots, setting.chain_of_thought),
        judge=partial(judge, question),
        oracle=prompts.solution(question, setting.chain_of_thought),
        baselines=prompts.baselines(question),
        details={"shown": question.shown, "needed": question.needed},
        cluster=question.puzzle.sentence if isinstance(question.puzzle, Mapping) else None,
    )
