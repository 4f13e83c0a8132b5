"""Opening a run folder for training: a new run, or the one that it holds.

Nothing in the folder changes until every check has passed, and nothing is ever written over that
isn't this run's own.
"""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reanalogy.corpus import Corpus, load_corpus
from reanalogy.corpus.mixing import parts_of
from reanalogy.data.stream import STREAM_VERSION
from reanalogy.errors import UserError
from reanalogy.models.checkpoint_io import DamagedCheckpoint
from reanalogy.reporting.result_files import RESULT_FILES
from reanalogy.rules import SAMPLER_VERSION
from reanalogy.runs.checkpoints import Checkpoint
from reanalogy.runs.folder import (
    ANOTHER_RUN_DIR,
    BEST,
    CORPUS,
    KEPT,
    LAST,
    METRICS,
    ORIGIN,
    RECORD,
    SAVED_STEP,
    DamagedRecord,
    new_run_id,
    read_record,
    write_record,
)
from reanalogy.runs.stages import CORPORA_CHANGED
from reanalogy.runs.tracking import read_metrics
from reanalogy.training.init_from import inherit
from reanalogy.training.settings import CORPUS_KEYS, TrainSettings, defines_run
from reanalogy.utils.files import replacing, set_aside
from reanalogy.utils.outputs import refuse_existing
from reanalogy.utils.terminal import notice


@dataclass(frozen=True)
class Run:
    folder: Path
    id: str
    settings: TrainSettings
    corpus: Corpus
    resume_from: Path | None
    resumed: Checkpoint | None  # without its tensors, which the `Trainer` loads


def open_run(folder: Path, settings: TrainSettings, overridden: Collection[str]) -> Run:
    """`overridden` has the keys that were given on the command line."""
    damaged: list[Path] = []
    try:
        record = read_record(folder)
    except DamagedRecord:
        record, damaged = None, [folder / RECORD]
    if record and record["command"] != "train":
        raise UserError(f"{folder} holds an evaluation. Choose another run_dir.")
    path, resumed = _latest_whole_checkpoint(folder, damaged)
    if resumed and resumed.run_id != "none":
        settings = settings.as_begun(resumed.config, overridden)
        _refuse_differences(folder, resumed.config, settings)
        corpus = _corpus(folder, resumed, settings, damaged)
        run = Run(folder, resumed.run_id, settings, corpus, path, resumed)
        _say_if_the_data_changed(resumed)
    else:
        run = _new_run(folder, record, settings, overridden, damaged)
    for file in damaged:
        notice(f"{file} is damaged, so it is kept as {set_aside(file, 'damaged').name}.")
    if run.resume_from:
        _restore_files(run, run.resume_from)
    return run


def _restore_files(run: Run, checkpoint: Path) -> None:
    """Here rather than as it trains, since the run may have finished."""
    if checkpoint != run.folder / LAST:
        notice(f"Going on from {checkpoint}, the latest whole checkpoint.")
        with replacing(run.folder / LAST) as scratch:
            shutil.copyfile(checkpoint, scratch)
    if not (run.folder / CORPUS).exists():
        run.corpus.save(run.folder / CORPUS)
    if not (run.folder / RECORD).exists():
        write_record(run.folder, "train", run.id, run.settings)


def _latest_whole_checkpoint(
    folder: Path, damaged: list[Path]
) -> tuple[Path, Checkpoint] | tuple[None, None]:
    def whole(*paths: Path) -> Iterator[tuple[Path, Checkpoint]]:
        """The first of `paths` that is, if any."""
        for path in filter(Path.exists, paths):
            try:
                yield path, replace(Checkpoint.read(path), state_dict={}, optimizer_state={})
                return
            except DamagedCheckpoint:
                damaged.append(path)

    kept = sorted(folder.glob(KEPT), reverse=True)
    found = [*whole(folder / LAST)] or [*whole(folder / BEST), *whole(*kept)]
    return max(found, key=lambda pair: pair[1].global_step) if found else (None, None)


def _new_run(
    folder: Path,
    record: dict[str, Any] | None,
    settings: TrainSettings,
    overridden: Collection[str],
    damaged: list[Path],
) -> Run:
    if damaged:
        raise UserError(
            f"{damaged[0]} is damaged or isn't ours, and there is no whole checkpoint to go on "
            "from. Restore one from a copy, or choose another run_dir."
        )
    ours_by_now = () if record else (CORPUS, METRICS)
    refuse_existing(folder, [ORIGIN, *RESULT_FILES, *ours_by_now, LAST, BEST], ANOTHER_RUN_DIR)
    agents_id = os.environ.get("WANDB_RUN_ID") if "WANDB_SWEEP_ID" in os.environ else None
    run_id, history = agents_id or new_run_id(), read_metrics(folder)
    if record and history:
        _refuse_differences(
            folder, record["config"], settings.as_begun(record["config"], overridden)
        )
        if _had_saved(record, history):
            raise UserError(
                f"{folder} has a history up to step {history[-1]['step']}, but its checkpoints are "
                "gone. Restore them, or choose another run_dir."
            )
        run_id = record["id"]
    settings, corpus = inherit(settings)
    if history:
        kept = set_aside(folder / METRICS, "earlier").name
        notice(f"The last launch saved nothing, so this starts again. Its metrics are in {kept}.")
    return Run(folder, run_id, settings, corpus, None, None)


def _had_saved(record: dict[str, Any], history: list[dict[str, Any]]) -> bool:
    """Whether the run ever finished writing a checkpoint."""
    if "train_tokens" in record or any(SAVED_STEP in line for line in history):
        return True  # the total is recorded after the last save
    config, step = record["config"], history[-1]["step"]
    if "checkpoint_minutes" in config:
        return False
    # Earlier releases saved before they went on, and the first recorded neither total nor version.
    at_end = "version" not in record and step >= config["trainer"]["max_steps"]
    return step > config["checkpoint_every"] or at_end


def _refuse_differences(folder: Path, before: dict[str, Any], settings: TrainSettings) -> None:
    differences = [
        f"{key} was {then}, and is now {now}"
        for key, (then, now) in settings.differences(before).items()
        if defines_run(key)
    ]
    if differences:
        raise UserError(
            f"Can't resume {folder}: {'; '.join(differences)}. "
            "Launch with the run's own settings, or with a new run_dir."
        )


def _corpus(
    folder: Path, resumed: Checkpoint, settings: TrainSettings, damaged: list[Path]
) -> Corpus:
    """The run's own copy, since named corpora change with the installed packages."""
    data, copy = settings.data, None
    with suppress(UserError):
        copy = Corpus.read(folder / CORPUS)
    if not copy and (folder / CORPUS).exists():
        damaged.append(folder / CORPUS)
    stored = resumed.config["data"]
    reads_file = "file" in parts_of(data.name) and not CORPUS_KEYS.issubset(settings.inherited)
    # The file of an older run may now give other rules, though it hasn't changed.
    is_older = settings.presets_version < CORPORA_CHANGED and data.path == stored["path"]
    has_file = reads_file and not is_older and Path(data.path or "").expanduser().is_file()
    if copy and not has_file and data.dialect == stored["dialect"]:
        if reads_file:
            notice(f"The run resumes with its own copy of the rules of {data.path}.")
        corpus = copy
    else:
        corpus = load_corpus(**data.source)
    if corpus.fingerprint != resumed.corpus_fingerprint:
        raise UserError(
            f"Can't resume {folder}: its corpus had the fingerprint {resumed.corpus_fingerprint}, "
            f"and this one has {corpus.fingerprint}. Restore the rules and dialect, or use a new "
            "run_dir."
            + " With the file moved away, the run uses its own copy."
            * bool(copy and has_file)
        )
    return corpus


def _say_if_the_data_changed(resumed: Checkpoint) -> None:
    for name, then, now in [
        ("stream", resumed.stream_version, STREAM_VERSION),
        ("sampler", resumed.sampler_version, SAMPLER_VERSION),
    ]:
        if then != now:
            notice(
                f"This run was saved with version {then} of the {name}, and goes on with version "
                f"{now}. Its batches may differ from those that it would have had."
            )
    if resumed.train_tokens is None:
        notice("It kept no count of tokens or FLOPs, so its results will give none.")
