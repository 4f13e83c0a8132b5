"""The checkpoints that `checkpoint=` names: files, exports, runs, and folders of runs."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reanalogy.corpus import Corpus
from reanalogy.corpus.trained import TrainedRules
from reanalogy.errors import UserError
from reanalogy.evaluation.settings import EvaluateSettings
from reanalogy.models import shipped
from reanalogy.models.checkpoint import EXPORT_METADATA, Checkpoint, Stage
from reanalogy.models.learner import ByteLearner
from reanalogy.reporting.groups import ModelInfo, grouped, natural_order
from reanalogy.runs.checkpoints import find_checkpoint, model_folder
from reanalogy.runs.folder import BEST, CORPUS, KEPT, LAST
from reanalogy.runs.stages import saved_corpus, stage_corpus, totals, trained_rules
from reanalogy.settings import flattened
from reanalogy.utils.targets import import_target
from reanalogy.utils.terminal import notice

SHIPPED = "shipped"

_DEPTH = 3  # of the folders that are searched for runs


@dataclass
class Candidate:
    """A checkpoint to evaluate. A kept one holds no weights until needed, as there may be many."""

    info: ModelInfo
    path: Path
    checkpoint: Checkpoint
    origin: str  # what the results call its source
    in_sweep: bool
    backbone_class: Any = None  # the user's own

    @property
    def reads_counterexamples(self) -> bool:
        return bool(self.checkpoint.config["data"].get("n_counterexamples"))

    def corpus(self) -> Corpus:
        """Return the corpus of its latest training."""
        if corpus := stage_corpus(self.checkpoint.stages[0], model_folder(self.path)):
            return corpus
        raise UserError("There is no training corpus to evaluate on. Name one, as in data=pypi.")

    def trained_rules(self, stage: Stage, corpus: Corpus) -> TrainedRules:
        return trained_rules(stage, model_folder(self.path), corpus)

    def training_patterns(self, *loaded: Corpus) -> tuple[str, ...]:
        """Return the rules of all its stages, or none unless each corpus is saved or `loaded`."""
        at_hand = {corpus.fingerprint: corpus for corpus in loaded}
        patterns: list[str] = []
        for stage in self.checkpoint.stages:
            corpus = at_hand.get(stage.fingerprint) or saved_corpus(stage, model_folder(self.path))
            if corpus is None:
                return ()
            patterns += corpus.train[: stage.n_rules]
        return tuple(dict.fromkeys(patterns))

    def count_training_rules(self, *loaded: Corpus) -> None:
        """Fill in `info.train_rules`. An export has no corpus, so its own must be `loaded`."""
        self.info = replace(self.info, train_rules=len(self.training_patterns(*loaded)) or None)

    def learner(self, device: str) -> ByteLearner:
        full = self.checkpoint if self.checkpoint.state_dict else Checkpoint.read(self.path)
        backbone = full.backbone(self.backbone_class).to(device).eval()
        return ByteLearner(self.info.name, backbone, full.rule_dialect, self.reads_counterexamples)


def read_candidates(settings: EvaluateSettings) -> list[Candidate]:
    """Return the checkpoints, ready to run with these settings."""
    found = find_candidates(settings.checkpoints)
    custom = [each for each in found if each.checkpoint.backbone_target]
    if len(stored := sorted({str(each.checkpoint.backbone_target) for each in custom})) > 1:
        raise UserError(
            f"These checkpoints have different backbone classes: {', '.join(stored)}. Evaluate "
            "them separately, and merge the results with `reanalogy report`."
        )
    target = (settings.backbone or {}).get("_target_")
    cls = import_target("backbone._target_", target) if target else None
    if custom:  # a missing or wrong class is refused before any work
        custom[-1].checkpoint.backbone(cls)
    for each in found:
        each.backbone_class = cls
        each.info = replace(each.info, settings={**each.info.settings, **settings.sampling})
    return found


def find_candidates(given: Sequence[str]) -> list[Candidate]:
    """Return the checkpoints, each with a different name."""
    by_path: dict[Path, Candidate] = {}
    for source in given:
        for candidate in _candidates(source):
            by_path.setdefault(candidate.path.resolve(), candidate)
    found = list(by_path.values())
    kinds = [each.info.kind for each in found if each.info.status != "kept"]
    seeds = {each.info.train_seed for each in found} - {None}
    group_of = {m.name: group for group in grouped(c.info for c in found) for m in group.members}

    def name(candidate: Candidate) -> str:
        info, group = candidate.info, group_of[candidate.info.name]
        if candidate.in_sweep or info.status == "kept":
            label = group.label if info.status == "kept" else group.run
            return f"{label} seed={info.train_seed}" if len(seeds) > 1 else label
        return info.kind if kinds.count(info.kind) == 1 else info.name

    names = list(map(name, found))
    for each, new in zip(found, names, strict=True):
        if names.count(new) == 1:
            each.info = replace(each.info, name=new)
    return found


def _candidates(given: str) -> Iterator[Candidate]:
    folder = Path(given).expanduser()
    is_one = any((folder / name).is_file() for name in (LAST, LAST.name, EXPORT_METADATA))
    runs = [] if is_one or not folder.is_dir() else _runs_in(folder)
    for run in [*map(str, runs)] or [given]:
        path = find_checkpoint(run)
        last = _read(path, origin=given if runs else str(path), in_sweep=bool(runs))
        for kept in sorted(Path(run).expanduser().glob(KEPT)) if path != shipped.FOLDER else ():
            earlier = _read(kept, last.origin, last.in_sweep)
            if earlier.checkpoint.global_step < last.checkpoint.global_step:
                earlier.info = replace(earlier.info, status="kept", settings=last.info.settings)
                earlier.checkpoint.state_dict.clear()
                yield earlier
        yield last


def _runs_in(folder: Path) -> list[Path]:
    def holding(name: str | Path) -> set[Path]:
        places = (place for depth in range(_DEPTH) for place in folder.glob("*/" * (depth + 1)))
        return {place for place in places if (place / name).is_file()}

    runs = holding(LAST)
    for waiting in sorted(holding(CORPUS) - runs):
        notice(f"{waiting} has no checkpoint yet, so it is left out.")
    return sorted(runs, key=lambda run: natural_order(str(run)))


def _read(path: Path, origin: str, in_sweep: bool) -> Candidate:
    checkpoint = replace(Checkpoint.read(path), optimizer_state={})
    try:
        info = _describe(checkpoint, path)
    except KeyError as error:
        raise UserError(f"{path} lacks the setting {error}. Restore it from a copy.") from None
    if path == shipped.FOLDER:  # a later release may ship other weights, so name their run
        info = replace(info, name=SHIPPED, kind=SHIPPED, settings={}, train_seed=None)
        origin = f"{SHIPPED} {checkpoint.run_id}"
    return Candidate(info, path, checkpoint, origin, in_sweep)


def _describe(checkpoint: Checkpoint, path: Path) -> ModelInfo:
    config, kind = checkpoint.config, checkpoint.kind
    own = {key: value for key, value in config.items() if key not in ("seed", "run_dir", "logger")}
    return ModelInfo(
        name=f"{kind} {path}",
        kind=kind,
        settings=dict(flattened(own)) | {"data.fingerprint": checkpoint.corpus_fingerprint},
        status="final" if _is_final(checkpoint, path) else "unfinished",
        run_id=checkpoint.run_id,
        train_seed=config.get("seed"),
        step=checkpoint.global_step,
        parameters=checkpoint.parameters,
        **totals(checkpoint.stages),
    )


def _is_final(checkpoint: Checkpoint, path: Path) -> bool:
    """Return whether it is a finished run's last or best. A copy elsewhere counts as one."""
    if path.name == BEST.name and (last := path.with_name(LAST.name)).is_file():
        with suppress(UserError):  # a damaged last.ckpt is no reason to refuse this one
            return Checkpoint.read(last).is_last
    return checkpoint.is_last or not (path.name == LAST.name or path.match(KEPT))
