"""Opening a run folder for training: a new run, or the one that it holds.

No file in the folder changes until every check has passed, and only the run's own are replaced.
"""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from reanalogy.corpus import Corpus, load_corpus
from reanalogy.corpus.mixing import parts_of
from reanalogy.data.stream import STREAM_VERSION
from reanalogy.errors import UserError
from reanalogy.migrations import has_old_corpora, old_run_had_saved
from reanalogy.models.checkpoint import EXPORT_METADATA, Checkpoint, DamagedCheckpoint
from reanalogy.reporting.result_files import RESULT_FILES
from reanalogy.rules import SAMPLER_VERSION
from reanalogy.runs.folder import (
    ANOTHER_RUN_DIR,
    BEST,
    CORPUS,
    KEPT,
    LAST,
    METRICS,
    RECORD,
    SAVED_STEP,
    DamagedRecord,
    RunDir,
    new_run_id,
)
from reanalogy.training.init_from import inherit, with_sizes
from reanalogy.training.run import Run
from reanalogy.training.settings import CORPUS_KEYS, TrainSettings, defines_run
from reanalogy.utils.files import replacing, set_aside
from reanalogy.utils.outputs import refuse_existing
from reanalogy.utils.terminal import notice

_NO_TENSORS: dict[str, Any] = {"state_dict": {}, "module_state_dict": {}, "optimizer_state": {}}


def open_run(run_dir: RunDir, settings: TrainSettings, overridden: Collection[str]) -> Run:
    """Return the folder's run, or a new one. `overridden` has the keys on the command line."""
    damaged: list[Path] = []
    try:
        record = run_dir.read_record()
    except DamagedRecord:
        record, damaged = None, [run_dir / RECORD]
    if record and record["command"] != "train":
        raise UserError(f"{run_dir} holds an evaluation. {ANOTHER_RUN_DIR}")
    path, resumed = _latest_intact_checkpoint(run_dir, damaged)
    if path and resumed and resumed.run_id != "none":
        settings = settings.as_begun(resumed.config, overridden)
        _refuse_differences(run_dir, resumed.config, settings)
        corpus = _corpus(run_dir, resumed, settings, damaged)
        if settings.init_from:
            settings = with_sizes(settings, resumed.backbone_config)
        run = Run(run_dir, resumed.run_id, settings, corpus, resumed.stages[1:], path, resumed)
        _announce_version_changes(resumed)
        _repair_files(run, path, damaged)
        return run
    if damaged:
        raise UserError(
            f"{damaged[0]} is damaged or isn't ours, and there is no intact checkpoint to resume "
            "from. Restore one from a copy, or choose another run_dir."
        )
    return _new_run(run_dir, record, settings, overridden)


def _latest_intact_checkpoint(
    run_dir: RunDir, damaged: list[Path]
) -> tuple[Path, Checkpoint] | tuple[None, None]:
    """Return the checkpoint without its tensors. Damaged files are added to `damaged`."""

    def first_intact(*paths: Path) -> list[tuple[Path, Checkpoint]]:
        for path in filter(Path.exists, paths):
            try:
                return [(path, replace(Checkpoint.read(path), **_NO_TENSORS))]
            except DamagedCheckpoint:
                damaged.append(path)
        return []

    kept = sorted(run_dir.path.glob(KEPT), reverse=True)
    found = first_intact(run_dir / LAST) or first_intact(run_dir / BEST) + first_intact(*kept)
    return max(found, key=lambda pair: pair[1].global_step) if found else (None, None)


def _repair_files(run: Run, checkpoint: Path, damaged: list[Path]) -> None:
    """Set damaged files aside, and write the missing ones again."""
    for file in damaged:
        notice(f"{file} is damaged, so it is kept as {set_aside(file, 'damaged').name}.")
    if checkpoint != run.dir / LAST:
        notice(f"Resuming from {checkpoint}, the latest intact checkpoint.")
        with replacing(run.dir / LAST) as scratch:
            shutil.copyfile(checkpoint, scratch)
    if not (run.dir / CORPUS).exists():
        run.corpus.save(run.dir / CORPUS)
    if not (run.dir / RECORD).exists():
        run.dir.write_record("train", run.id, run.settings)


def _new_run(
    run_dir: RunDir,
    record: dict[str, Any] | None,
    settings: TrainSettings,
    overridden: Collection[str],
) -> Run:
    """Start a run, or start again one that was killed before its first save."""
    foreign = [EXPORT_METADATA, *RESULT_FILES, *(() if record else (CORPUS, METRICS))]
    refuse_existing(run_dir.path, [*foreign, LAST, BEST], ANOTHER_RUN_DIR)
    sweep_run_id = os.environ.get("WANDB_RUN_ID") if "WANDB_SWEEP_ID" in os.environ else None
    run_id, history = sweep_run_id or new_run_id(), run_dir.read_metrics()
    if record and history:
        run_id, stored, step = record["id"], record["config"], history[-1]["step"]
        _refuse_differences(run_dir, stored, settings.as_begun(stored, overridden))
        has_saved = "train_tokens" in record or any(SAVED_STEP in line for line in history)
        if has_saved or old_run_had_saved(record, step):
            raise UserError(
                f"{run_dir} has a history up to step {step}, but its checkpoints are gone. "
                "Restore them, or choose another run_dir."
            )
    run = Run(run_dir, run_id, *inherit(settings, run_dir.path))
    if history:
        kept = set_aside(run_dir / METRICS, "earlier").name
        notice(f"The last launch saved nothing, so this starts again. Its metrics are in {kept}.")
    return run


def _refuse_differences(run_dir: RunDir, stored: dict[str, Any], settings: TrainSettings) -> None:
    differences = [
        f"{key} was {'unset' if then is None else then}, and is now {now}"
        for key, (then, now) in settings.differences(stored).items()
        if defines_run(key)
    ]
    if differences:
        raise UserError(
            f"Can't resume {run_dir}: {'; '.join(differences)}. "
            "Repeat the overrides that began it, or choose a new run_dir."
        )


def _corpus(
    run_dir: RunDir, resumed: Checkpoint, settings: TrainSettings, damaged: list[Path]
) -> Corpus:
    """Return the run's own copy if possible, since `local` changes with the installed packages."""
    data, stored, copy = settings.data, resumed.config["data"], None
    with suppress(UserError):
        copy = Corpus.read(run_dir / CORPUS)
    if not copy and (run_dir / CORPUS).exists():
        damaged.append(run_dir / CORPUS)
    reads_file = "file" in parts_of(data.name) and not CORPUS_KEYS.issubset(settings.inherited)
    # The file of an old run may now give other rules, though it hasn't changed.
    is_old = has_old_corpora(settings.presets_version) and data.path == stored["path"]
    has_file = reads_file and not is_old and Path(data.path or "").expanduser().is_file()
    if copy and not has_file and data.dialect == stored["dialect"]:
        if reads_file:
            notice(f"The run resumes with its own copy of the rules of {data.path}.")
        corpus = copy
    else:
        corpus = load_corpus(**data.source)
    if corpus.fingerprint != resumed.corpus_fingerprint:
        hint = " With the file moved away, the run uses its own copy." if copy and has_file else ""
        raise UserError(
            f"Can't resume {run_dir}: its corpus had the fingerprint {resumed.corpus_fingerprint}, "
            f"and this one has {corpus.fingerprint}. Restore the rules and dialect, or use a new "
            f"run_dir.{hint}"
        )
    return corpus


def _announce_version_changes(resumed: Checkpoint) -> None:
    for name, then, now in [
        ("stream", resumed.stream_version, STREAM_VERSION),
        ("sampler", resumed.sampler_version, SAMPLER_VERSION),
    ]:
        if then != now:
            notice(
                f"This run was saved with version {then} of the {name}, and resumes with version "
                f"{now}. Its batches may differ from an uninterrupted run's."
            )
