"""Answers that were made elsewhere, for exported episodes or for a suite's exported items."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, get_args

from reanalogy.errors import UserError
from reanalogy.llms.protocol import Completion
from reanalogy.reporting.groups import ModelInfo, as_override, group_by
from reanalogy.rules import Dialect
from reanalogy.scoring import Episode, Grid, Sample
from reanalogy.scoring.methods import BY_NAME
from reanalogy.scoring.protocol import Reply
from reanalogy.suites.runner import Output, final_text, run_items
from reanalogy.suites.suite import Item
from reanalogy.utils.files import read_user_text
from reanalogy.utils.terminal import notice

Line = dict[str, Any]

_TEXT = (str, type(None))
# What a line must have, what it may have, and the types of both.
_OF_EPISODES = {"id": (str,), "n_facts": (int,)}, {"fact": _TEXT, "rule": _TEXT}
_OF_ITEMS = {"task": (str,), "setting": (str,), "id": (str, int)}, {"reply": _TEXT}
# A line with any of these began as an exported episode, whose `rule` is the answer key.
_EXPORTED = ("facts", "unseen", "near_misses", "format_version")


@dataclass(frozen=True)
class Predictions:
    """A file of answers. Its name is the model's."""

    path: Path
    sha256: str
    lines: Mapping[int, Line]  # by line number

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def info(self) -> ModelInfo:
        about = {"predictions": str(self.path), "predictions_sha256": self.sha256}
        return ModelInfo(self.name, self.name, about, sha256=self.sha256)

    @classmethod
    def read(cls, given: str, for_suite: bool) -> Self:
        path = Path(given).expanduser()
        if path.stem.partition(":")[0] == "baseline":
            raise UserError(f"{path} would pass for a baseline. Name the file after its model.")
        text = read_user_text(path, "Save it as JSON Lines in UTF-8.", given_as="predictions")
        numbered = enumerate(text.split("\n"), start=1)
        needed, answers = _OF_ITEMS if for_suite else _OF_EPISODES
        lines = {
            number: _parsed(line, needed, answers, f"{path}, line {number}")
            for number, line in numbered
            if line.strip()
        }
        if all(line.get(key) is None for line in lines.values() for key in answers):
            raise UserError(f"{path} holds no answer. Give each line a {' or a '.join(answers)}.")
        return cls(path, hashlib.sha256(text.encode()).hexdigest(), lines)

    def by_question(
        self, questions: Mapping[int, Hashable], asked: Collection[Hashable], each: int = 1
    ) -> dict[Hashable, list[Line]]:
        """Group the lines by their `questions`. An unknown or repeated question is refused."""
        found: dict[Hashable, list[Line]] = defaultdict(list)
        faults: dict[str, list[int]] = defaultdict(list)
        for number, question in questions.items():
            found[question].append(self.lines[number])
            if question not in asked:
                faults["with an unknown id"].append(number)
            elif len(found[question]) > each:
                faults["that repeat an id"].append(number)
        problems = [f"Lines {fault}: {_counted(numbers)}." for fault, numbers in faults.items()]
        if missing := [key for key in asked for _ in range(each - len(found[key]))]:
            problems.append(
                f"Missing answers, which are misses: {len(missing):,} of {len(asked) * each:,}, "
                f"of which the first is for {json.dumps(missing[0])}."
            )
        if faults:
            raise UserError(
                f"{self.path}: {' '.join(problems)} Use the settings of the export, and give each "
                f"question {'one line' if each == 1 else f'{each} lines'}."
            )
        if problems:
            notice(f"{self.path}: {problems[0]}")
        return found


class EpisodeAnswers:
    """Scores each fact count that the file answers for, on every episode.

    A fact is judged as `direct`, and a rule as `iil`. With both, the pair is `iil_model`.
    """

    def __init__(self, predictions: Predictions, episodes: Sequence[Episode], grid: Grid) -> None:
        path, self._name = predictions.path, predictions.name
        lines = _without_answer_key(predictions, episodes)
        methods = _methods_by_fact_count(lines)
        if not methods:
            raise UserError(f"{path} holds only the export's true rules. Add your own answers.")
        self._methods = {n: methods[n] for n in grid.n_facts if n in methods}
        if not self._methods:
            theirs, ours = (as_override(sorted(counts)) for counts in (methods, grid.n_facts))
            raise UserError(
                f"{path} answers for n_facts={theirs}, but n_facts is {ours}. Make them agree."
            )
        self._grid = replace(grid, n_facts=tuple(self._methods))
        lines = {n: line for n, line in lines.items() if line["n_facts"] in self._methods}
        questions = {number: (line["id"], line["n_facts"]) for number, line in lines.items()}
        if (most := max(Counter(questions.values()).values())) < grid.n_samples:
            raise UserError(f"{path} has too few lines for each question. Set n_samples={most}.")
        asked = dict.fromkeys((episode.id, n) for episode in episodes for n in self._methods)
        predictions = replace(predictions, lines=lines)
        self._lines = predictions.by_question(questions, asked, grid.n_samples)
        for key, needing in {"fact": {"direct", "iil_model"}, "rule": {"iil"}}.items():
            needed = (n for n in lines if needing.intersection(methods[lines[n]["n_facts"]]))
            if lacking := [number for number in needed if lines[number].get(key) is None]:
                notice(f"{path}: Lines that lack the {key}, and so miss: {_counted(lacking)}.")
        if others := sorted(methods.keys() - self._methods.keys()):
            notice(f"To score the rest of {path} too, add {as_override(others)} to n_facts.")

    def score(self, episodes: Sequence[Episode]) -> Iterator[Sample]:
        for trial in (trial for episode in episodes for trial in self._grid.trials(episode)):
            lines = self._lines[trial.episode.id, trial.n_facts]
            line = lines[trial.attempt] if trial.attempt < len(lines) else {}
            reply = Reply(line.get("fact"), line.get("rule"))
            dialect = line.get("dialect", "python")
            for method in self._methods[trial.n_facts]:
                yield trial.judge(self._name, BY_NAME[method], 0, reply, dialect)


class ItemAnswers:
    """Scores each task and setting that the file has a `reply` for, on every item.

    `items` are those given, and those that follow from the replies.
    """

    def __init__(self, predictions: Predictions, items: Sequence[Item]) -> None:
        lines = {number: line for number, line in predictions.lines.items() if "reply" in line}
        questions = {
            n: (line["task"], line["setting"], str(line["id"])) for n, line in lines.items()
        }
        self._name, self._given = predictions.name, items
        self._replies = {questions[number]: line["reply"] for number, line in lines.items()}
        self._places = {(task, setting) for task, setting, _ in self._replies}
        self.items = list(items)
        for item in self.items:  # which grows
            self.items += item.follow_ups(final_text(self._reply(item))) if item.follow_ups else ()
        asked = dict.fromkeys((i.task, i.setting, i.id) for i in filter(self._covers, self.items))
        predictions.by_question(questions, asked)

    def outputs(self) -> list[Output]:
        """Judge the file's replies, and the baselines on the same items."""
        outputs: list[Output] = []
        items = list(filter(self._covers, self._given))
        for output in run_items(items, self._name, lambda asked: list(map(self._reply, asked))):
            is_missing = output.model == self._name and not output.reply
            outputs += self._misses(output.item) if is_missing else [output]
        return [output for output in outputs if self._covers(output.item)]

    def _reply(self, item: Item) -> Completion:
        return Completion(self._replies.get((item.task, item.setting, item.id)) or "")

    def _covers(self, item: Item) -> bool:
        return (item.task, item.setting) in self._places

    def _misses(self, item: Item) -> Iterator[Output]:
        """Score 0 in all metrics and follow-ups of a right reply, so skipping gains nothing."""
        scores = dict.fromkeys(item.judge(item.oracle).scores, 0.0)
        yield Output(self._name, item, "", "unparsed", None, scores)
        for follow_up in item.follow_ups(item.oracle) if item.follow_ups else ():
            yield from self._misses(follow_up)


def require_distinct(names: Sequence[str]) -> None:
    for name in names:
        if names.count(name) > 1:
            raise UserError(f"Two models are called {name}. Rename the file of predictions.")


def _without_answer_key(predictions: Predictions, episodes: Sequence[Episode]) -> dict[int, Line]:
    """Return the lines without any `rule` that the export left in. Refuse an ambiguous file."""
    lines, episode_of = dict(predictions.lines), {episode.id: episode for episode in episodes}
    exported = {
        number: episode_of[line["id"]]
        for number, line in lines.items()
        if line["exported"] and line.get("rule") is not None and line["id"] in episode_of
    }
    true = [n for n, episode in exported.items() if lines[n]["rule"] == episode.pattern]
    brics = [n for n, e in exported.items() if lines[n].get("dialect") == e.dialect == "brics"]
    if len(true) < len(exported) and (unclear := true or brics):
        raise UserError(
            f"{predictions.path}: Lines whose {'rule' if true else 'dialect'} may be yours or the "
            f"export's: {_counted(unclear)}. Keep only id, n_facts and your answers on each line."
        )
    return lines | {n: {k: v for k, v in lines[n].items() if k != "rule"} for n in true}


def _methods_by_fact_count(lines: Mapping[int, Line]) -> dict[int, list[str]]:
    """A key that is null throughout the file is no answer. Any other null is a miss."""
    used = {key for line in lines.values() for key in line if line[key] is not None}
    methods = {}
    for n_facts, same in group_by(lines.values(), lambda line: line["n_facts"]).items():
        keys = used & {key for line in same for key in line}
        if "rule" in keys:
            methods[n_facts] = ["iil", "iil_model"] if "fact" in keys else ["iil"]
        elif "fact" in keys:
            methods[n_facts] = ["direct"]
    return methods


def _counted(line_numbers: Sequence[int]) -> str:
    return f"{len(line_numbers):,}, of which the first is line {line_numbers[0]}"


def _parsed(
    text: str, needed: Mapping[str, tuple], optional: Mapping[str, tuple], where: str
) -> Line:
    try:
        line = json.loads(text)
    except (ValueError, RecursionError):
        line = None
    if not isinstance(line, dict):
        raise UserError(f"{where} isn't a JSON object. Write one complete object on each line.")
    for key, types in {**needed, **optional}.items():
        if int in types and isinstance(line.get(key), float) and line[key].is_integer():
            line[key] = int(line[key])  # data frames write 5 as 5.0
        if type(line.get(key)) not in types:
            kind = "a whole number" if types == (int,) else "a string"
            raise UserError(f'{where} needs "{key}" to be {kind}.')
    if line.get("dialect", "python") not in get_args(Dialect):
        raise UserError(f'{where} needs "dialect" to be python or brics.')
    kept = {key: line[key] for key in (*needed, *optional, "dialect") if key in line}
    return kept | {"exported": any(key in line for key in _EXPORTED)}
