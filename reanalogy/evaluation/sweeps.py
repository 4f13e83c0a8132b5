"""Checkpoints, predictions and the baselines on episodes, over methods, top-k and fact counts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from reanalogy.errors import UserError
from reanalogy.evaluation.candidates import Candidate, read_candidates
from reanalogy.evaluation.episodes import choose_episodes
from reanalogy.evaluation.journal import Journal
from reanalogy.evaluation.predictions import EpisodeAnswers, Predictions, require_distinct
from reanalogy.evaluation.settings import EvaluateSettings
from reanalogy.evaluation.user_metrics import import_metrics, with_metrics
from reanalogy.reporting.groups import ModelInfo
from reanalogy.reporting.result_files import REPORT
from reanalogy.reporting.samples import Row, row_from_sample
from reanalogy.reporting.stored import read_models, read_rows
from reanalogy.runs.folder import ANOTHER_RUN_DIR, RunDir
from reanalogy.runs.ranks import Ranks, explaining_memory
from reanalogy.scoring import Episode, Sample, sweep
from reanalogy.scoring.sweep import BASELINE_MODEL, longest_first
from reanalogy.utils.files import remove_scratch_files
from reanalogy.utils.terminal import notice, override, progress


class SweepTest:
    """The episodes and the models. Each rank takes a share of the episodes."""

    suites = None

    def __init__(
        self, settings: EvaluateSettings, files: list[Predictions], run_dir: RunDir, ranks: Ranks
    ) -> None:
        self._settings, self._run_dir, self._ranks = settings, run_dir, ranks
        self._journal = Journal(run_dir.path, ranks.rank)
        found = ranks.on_all_ranks(lambda: read_candidates(settings))
        self._episodes, metadata = ranks.on_rank_zero(lambda: choose_episodes(settings, found))
        answers = ranks.on_rank_zero(
            lambda: [EpisodeAnswers(file, self._episodes, settings.grid) for file in files]
        )
        names = {name for each in found for name in (each.info.name, each.info.kind)}
        require_distinct([*names, *(file.name for file in files)])

        metadata["checkpoints"] = ", ".join(dict.fromkeys(each.origin for each in found))
        self.metadata = metadata | {key: str(value) for key, value in settings.sampling.items()}
        models = [each.info for each in found] + [file.info for file in files]
        models.append(ModelInfo(BASELINE_MODEL, BASELINE_MODEL))
        self.models = [replace(model, about={**self.metadata, **model.about}) for model in models]
        self._sources: list[Candidate | EpisodeAnswers | None] = [*found, *answers, None]
        self._candidates, self.training = found, _training(found)
        if len(set(ranks.all_gather([str([model.version for model in models])]))) > 1:
            raise UserError("A checkpoint changed while the ranks were reading it. Launch again.")

    def is_finished(self) -> bool:
        """Return whether the folder has these results. Other weights or metrics are refused."""
        if not (self._run_dir / REPORT).exists() or self._journal.files():
            return False
        if read_models(self._run_dir.path) != self.models:
            self._run_dir.refuse_to_overwrite()
        if metrics := import_metrics(self._settings.metrics or {}):  # they may have been edited
            rows = read_rows(self._run_dir.path)
            if any(with_metrics(row, metrics).scores != row.scores for row in rows):
                raise UserError(f"A metric differs from that in {self._run_dir}. {ANOTHER_RUN_DIR}")
        return True

    def answer(self, run_id: str) -> Iterator[Row]:
        """Yield this rank's rows. A resumed launch makes the batches that the first would have."""
        ranks, grid = self._ranks, self._settings.grid
        ranks.on_rank_zero(lambda: self._begin(run_id))
        episodes = longest_first(self._episodes[ranks.rank :: ranks.size], grid)
        keys = [f"{model.name} {model.version}" for model in self.models]
        done = self._journal.read(episodes)
        size = max(self._settings.batch_size // grid.n_prompts, 1)
        total, initial = len(episodes) * len(keys), sum(len(done[key]) for key in keys)
        if initial and ranks.is_rank_zero:
            notice(f"Resuming, with {initial / total:.0%} done.")
        bar = progress("Evaluating", total, "episodes", show=ranks.is_rank_zero, initial=initial)
        with bar, explaining_memory("Lower batch_size."):
            for source, key in zip(self._sources, keys, strict=True):
                yield from (row for rows in done[key].values() for row in rows)
                if left := [episode for episode in episodes if episode.id not in done[key]]:
                    score = self._scorer(source)
                    for batch in (left[at : at + size] for at in range(0, len(left), size)):
                        rows = list(map(row_from_sample, score(batch)))
                        self._journal.add(key, batch, rows)
                        bar.update(len(batch))
                        yield from rows

    def finish(self, *_: object) -> None:
        """Delete the journal, now that the results are written."""
        self._journal.remove()

    def _scorer(
        self, source: Candidate | EpisodeAnswers | None
    ) -> Callable[[Sequence[Episode]], Iterable[Sample]]:
        """Load a checkpoint, or for None take the baselines."""
        if isinstance(source, EpisodeAnswers):
            return source.score
        learner = source.learner(str(self._ranks.device)) if source else None
        grid, batch_size = self._settings.grid, self._settings.batch_size
        return partial(sweep, learner, grid=grid, batch_size=batch_size)

    def _begin(self, run_id: str) -> None:
        """Write the record, and say what will be run."""
        settings, notes = self._settings, []
        remove_scratch_files(self._run_dir.path)
        self._run_dir.write_record("evaluate", run_id, settings)
        for candidate in self._candidates:
            info = candidate.info
            if info.status == "unfinished":
                notes.append(f"{info.name} is unfinished, at step {info.step}.")
            if not candidate.checkpoint.rule_dialect and settings.methods != ("direct",):
                notes.append(f"{info.kind} was never shown rules, so it skips the iil methods.")
            if settings.n_counterexamples and not candidate.reads_counterexamples:
                notes.append(
                    f"{info.name} knows no counterexamples, so its prompts leave them out."
                )
        source = self.metadata.get("benchmark", self.metadata["corpus"])
        notes.append(
            f"Evaluating on {len(self._episodes):,} {settings.split} rules of {source}. If this "
            f"stops, launch it again with {override('run_dir', self._run_dir)} to resume."
        )
        notice("\n".join(dict.fromkeys(notes)))


def _training(candidates: list[Candidate]) -> dict[str, Any]:
    """Return, for W&B, the training runs and their group, and a lone model's size and budget."""
    runs = list(dict.fromkeys(candidate.info.run_id for candidate in candidates))
    training: dict[str, Any] = {"training_runs": runs}
    if runs:
        logger = candidates[0].checkpoint.config.get("logger", {})
        training["group"] = logger.get("group") or runs[0]
    if len(runs) == 1:
        for key in ("train_seed", "parameters", "train_tokens"):
            training[key] = getattr(candidates[-1].info, key)
    return training
