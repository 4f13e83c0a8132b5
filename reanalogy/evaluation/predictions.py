"""Answers that were made elsewhere, for exported episodes or for a suite's exported items."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, get_args

from reanalogy.errors import UserError
from reanalogy.files import read_user_text
from reanalogy.llms.protocol import Completion, Failure
from reanalogy.reporting.groups import ModelInfo
from reanalogy.rules import Dialect
from reanalogy.scoring import Episode, Grid, Sample
from reanalogy.scoring.methods import BY_NAME
from reanalogy.scoring.protocol import Reply
from reanalogy.suites.runner import final_text
from reanalogy.suites.suite import Item
from reanalogy.terminal import notice

Line = dict[str, Any]

_TEXT = (str, type(None))
# What a line must have, what it may have, and the types of both.
_OF_EPISODES = {"id": (str,), "n_facts": (int,)}, {"fact": _TEXT, "rule": _TEXT}
_OF_ITEMS = {"task": (str,), "setting": (str,), "id": (str, int)}, {"reply": _TEXT}


@dataclass(frozen=True)
class Predictions:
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
        if not any(key in line for line in lines.values() for key in answers):
            raise UserError(f"{path} holds no answer. Give each line a {' or a '.join(answers)}.")
        return cls(path, hashlib.sha256(text.encode()).hexdigest(), lines)

    def by_key(
        self, keys: Mapping[int, Hashable], asked: Collection[Hashable], each: int = 1
    ) -> dict[Hashable, list[Line]]:
        """The lines for each question, given each line's key. Says what is amiss with them."""
        found: dict[Hashable, list[Line]] = defaultdict(list)
        faults: dict[str, list[int]] = defaultdict(list)
        for number, key in keys.items():
            found[key].append(self.lines[number])
            if key not in asked:
                faults["with an unknown id"].append(number)
            elif len(found[key]) > each:
                faults["that repeat an id"].append(number)
        told = [
            f"Lines {fault}: {len(numbers):,}, of which the first is line {numbers[0]}."
            for fault, numbers in faults.items()
        ]
        if missing := [key for key in asked for _ in range(each - len(found[key]))]:
            told.append(
                f"Missing answers, which are misses: {len(missing):,} of {len(asked) * each:,}, "
                f"of which the first is for {json.dumps(missing[0])}."
            )
        if faults:
            raise UserError(
                f"{self.path}: {' '.join(told)} Use the settings of the export, and give each "
                f"question {'one line' if each == 1 else f'{each} lines'}."
            )
        if told:
            notice(f"{self.path}: {told[0]}")
        return found


class EpisodeAnswers:
    """A fact is judged as `direct`, and a rule as `iil`. With both, the pair is `iil_model`."""

    def __init__(self, predictions: Predictions, episodes: Sequence[Episode], grid: Grid) -> None:
        self._name, self._grid = predictions.name, grid
        lines, rule_of = predictions.lines, {episode.id: episode.pattern for episode in episodes}
        keys = {
            number: (line["id"], line["n_facts"])
            for number, line in lines.items()
            if line["n_facts"] in grid.n_facts or line["id"] not in rule_of
        }
        if (counts := {line["n_facts"] for line in lines.values()}) != set(grid.n_facts):
            theirs, ours = (str(sorted(n)).replace(" ", "") for n in (counts, grid.n_facts))
            mismatch = f"{predictions.path} answers for n_facts={theirs}, but n_facts is {ours}."
            if not keys:
                raise UserError(f"{mismatch} Make them agree.")
            notice(f"{mismatch} Only those are scored, all of them.")
        asked = dict.fromkeys((id, n_facts) for id in rule_of for n_facts in grid.n_facts)
        self._lines = predictions.by_key(keys, asked, grid.n_samples)
        lacking = {
            key: [number for number in keys if lines[number].get(key) is None]
            for key in ("fact", "rule")
        }
        has_fact, has_rule = (len(numbers) < len(keys) for numbers in lacking.values())
        self._methods = ["iil", *["iil_model"] * has_fact] if has_rule else ["direct"]
        for key, numbers in lacking.items():
            if 0 < len(numbers) < len(keys):
                notice(
                    f"{predictions.path}: Lines that lack the {key} that others have, and so miss: "
                    f"{len(numbers):,}, of which the first is line {numbers[0]}."
                )
        if all(line.get("rule") == rule_of[line["id"]] for line in lines.values()):
            notice(f"Every rule in {predictions.path} is the true one. Was it left in by mistake?")

    def score(self, episodes: Sequence[Episode]) -> Iterator[Sample]:
        for trial in (trial for episode in episodes for trial in self._grid.trials(episode)):
            lines = self._lines[trial.episode.id, trial.n_facts]
            line = lines[trial.attempt] if trial.attempt < len(lines) else {}
            reply, dialect = (
                Reply(line.get("fact"), line.get("rule")),
                line.get("dialect", "python"),
            )
            for method in self._methods:
                yield trial.judge(self._name, BY_NAME[method], 0, reply, dialect)


class ItemAnswers:
    """A missing reply is an empty one. `items` gains those that follow from the replies."""

    def __init__(self, predictions: Predictions, items: Sequence[Item]) -> None:
        lines = predictions.lines
        keys = {n: (line["task"], line["setting"], str(line["id"])) for n, line in lines.items()}
        self._replies = {keys[number]: line.get("reply") or "" for number, line in lines.items()}
        self.items = list(items)
        for item in self.items:  # which grows
            self.items += item.follow_ups(final_text(self._reply(item))) if item.follow_ups else ()
        predictions.by_key(keys, dict.fromkeys((i.task, i.setting, i.id) for i in self.items))

    def replies(self, items: Sequence[Item]) -> list[Completion | Failure]:
        return list(map(self._reply, items))

    def _reply(self, item: Item) -> Completion:
        return Completion(self._replies.get((item.task, item.setting, item.id), ""))


def _parsed(
    text: str, needed: Mapping[str, tuple], optional: Mapping[str, tuple], where: str
) -> Line:
    try:
        line = json.loads(text)
    except (ValueError, RecursionError):
        line = None
    if not isinstance(line, dict):
        raise UserError(f"{where} isn't a JSON object. Write one whole object on each line.")
    for key, types in {**needed, **optional}.items():
        if type(line.get(key)) not in types:
            kind = "a whole number" if types == (int,) else "a string"
            raise UserError(f'{where} needs "{key}" to be {kind}.')
    if line.get("dialect", "python") not in get_args(Dialect):
        raise UserError(f'{where} needs "dialect" to be python or brics.')
    return {key: line[key] for key in (*needed, *optional, "dialect") if key in line}
