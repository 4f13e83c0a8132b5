"""Checkpoints, predictions and the baselines on episodes, over methods, top-k and fact counts."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from reanalogy.errors import UserError
from reanalogy.evaluation import sources
from reanalogy.evaluation.candidates import read_candidates
from reanalogy.evaluation.episodes import EpisodeSet, choose_episodes
from reanalogy.evaluation.journal import Journal
from reanalogy.evaluation.predictions import EpisodeAnswers, Predictions, require_distinct
from reanalogy.evaluation.settings import EvaluateSettings
from reanalogy.evaluation.user_metrics import import_metrics, with_metrics
from reanalogy.reporting.result_files import REPORT
from reanalogy.reporting.samples import Row, row_from_sample
from reanalogy.reporting.stored import read_models, read_rows
from reanalogy.runs.folder import ANOTHER_RUN_DIR, RunDir
from reanalogy.runs.ranks import Ranks, explaining_memory
from reanalogy.scoring.sweep import longest_first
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
        self._candidates = found = ranks.on_all_ranks(lambda: read_candidates(settings))
        self._sets, metadata = ranks.on_rank_zero(lambda: choose_episodes(settings, found))
        for candidate in found:
            candidate.count_training_rules(*(each.corpus for each in self._sets))
        self._grid, grids = sources.grids(settings, found)
        episodes = [episode for each in self._sets for episode in each.episodes]
        answers = ranks.on_rank_zero(
            lambda: [EpisodeAnswers(file, episodes, self._grid) for file in files]
        )
        names = {name for each in found for name in (each.info.name, each.info.kind)}
        require_distinct([*names, *(file.name for file in files)])

        self._sources = [
            sources.of_checkpoint(each, grid, settings, str(ranks.device))
            for each, grid in zip(found, grids, strict=True)
        ]
        self._sources += map(sources.of_predictions, [file.info for file in files], answers)
        self._sources.append(sources.of_baselines(self._grid, found))
        if any(grid != settings.grid for grid in grids):
            metadata["grid"] = "own n_facts" if "methods" in settings.chosen else "as in the paper"
        metadata["checkpoints"] = ", ".join(dict.fromkeys(each.origin for each in found))
        self.metadata = metadata | {key: str(value) for key, value in settings.sampling.items()}
        models = [source.info for source in self._sources]
        self.models = [replace(model, about={**self.metadata, **model.about}) for model in models]
        self.training_configs = {each.info.name: each.checkpoint.config for each in found}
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
        ranks = self._ranks
        ranks.on_rank_zero(lambda: self._begin(run_id))
        shares = list(map(self._own_share, self._sets))
        done = self._journal.read([episode for share in shares for episode in share.episodes])
        parts = [(*pair, _key(*pair)) for pair in product(self._sources, shares)]
        is_done = [episode.id in done[key] for _, share, key in parts for episode in share.episodes]
        total, initial = len(is_done), sum(is_done)
        if initial and ranks.is_rank_zero:
            notice(f"Resuming, with {initial / total:.0%} done.")
        bar = progress("Evaluating", total, "episodes", show=ranks.is_rank_zero, initial=initial)
        size = max(self._settings.batch_size // self._grid.n_prompts, 1)
        with bar, explaining_memory("Lower batch_size."):
            for source, share, key in parts:
                yield from (row for e in share.episodes for row in done[key].get(e.id, ()))
                if left := [episode for episode in share.episodes if episode.id not in done[key]]:
                    score = source.load(share.corpus)
                    for batch in (left[at : at + size] for at in range(0, len(left), size)):
                        rows = [row_from_sample(replace(s, **share.labels)) for s in score(batch)]
                        self._journal.add(key, batch, rows)
                        bar.update(len(batch))
                        yield from rows

    def finish(self, *_: object) -> None:
        """Delete the journal, now that the results are written."""
        self._journal.remove()

    def _own_share(self, whole: EpisodeSet) -> EpisodeSet:
        episodes = whole.episodes[self._ranks.rank :: self._ranks.size]
        return replace(whole, episodes=longest_first(episodes, self._grid))

    def _begin(self, run_id: str) -> None:
        """Write the record, and say what will be run."""
        settings, notes = self._settings, []
        remove_scratch_files(self._run_dir.path)
        self._run_dir.write_record("evaluate", run_id, settings)
        for candidate in self._candidates:
            info = candidate.info
            if info.status == "unfinished":
                notes.append(f"{info.name} is unfinished, at step {info.step}.")
            if not candidate.checkpoint.rule_dialect and any("iil" in m for m in settings.methods):
                notes.append(f"{info.kind} was never shown rules, so it skips the iil methods.")
            if settings.n_counterexamples and not candidate.reads_counterexamples:
                notes.append(
                    f"{info.name} knows no counterexamples, so its prompts leave them out."
                )
        counts = " and ".join(f"{len(each.episodes):,}" for each in self._sets)
        corpus = self.metadata.get("benchmark", self.metadata["corpus"])
        notes.append(
            f"Evaluating on {counts} {self.metadata['split']} rules of {corpus}. If this "
            f"stops, launch it again with {override('run_dir', self._run_dir)} to resume."
        )
        notice("\n".join(dict.fromkeys(notes)))


def _key(source: sources.Source, share: EpisodeSet) -> str:
    """Return the name of these samples in the journal."""
    words = [source.info.name, str(source.info.version), source.variant, *share.labels.values()]
    return " ".join(filter(None, words))
