"""A sweep from start to end: checkpoints or predictions in, result files out. It can be resumed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from reanalogy.errors import RankFailure, UserError
from reanalogy.evaluation.candidates import Candidate, read_candidates
from reanalogy.evaluation.episodes import EpisodeSet, choose_episodes
from reanalogy.evaluation.journal import Journal
from reanalogy.evaluation.predictions import EpisodeAnswers, Predictions
from reanalogy.evaluation.records import published, run_id_for
from reanalogy.evaluation.settings import EvaluateSettings
from reanalogy.reporting.groups import ModelInfo
from reanalogy.reporting.result_files import REPORT
from reanalogy.reporting.results import Results
from reanalogy.reporting.samples import AnySample
from reanalogy.reporting.stored import read_models
from reanalogy.runs.folder import RunDir
from reanalogy.runs.ranks import Ranks, explaining_memory
from reanalogy.scoring import Episode, Grid, Sample, sweep
from reanalogy.scoring.sweep import BASELINE_MODEL, longest_first
from reanalogy.utils.files import remove_scratch_files
from reanalogy.utils.terminal import notice, override, progress

Scorer = Callable[[Sequence[Episode]], Iterable[Sample]]


class Source(NamedTuple):
    """Something that answers prompts: a checkpoint, a file of predictions, or the baselines."""

    info: ModelInfo
    load: Callable[[], Scorer]


def evaluate(
    settings: EvaluateSettings, predictions: list[Predictions], folder: Path, ranks: Ranks
) -> None:
    candidates = ranks.on_all_ranks(lambda: read_candidates(settings.checkpoints))
    test = ranks.on_rank_zero(lambda: choose_episodes(settings, candidates))
    answers = ranks.on_rank_zero(
        lambda: [(each, EpisodeAnswers(each, test.episodes, settings.grid)) for each in predictions]
    )
    sources = _sources(settings, candidates, answers, ranks)
    about = _about(settings, test, candidates)
    models = [replace(source.info, about={**about, **source.info.about}) for source in sources]
    folder = ranks.on_rank_zero(lambda: folder)  # each rank may have named its own
    journal = Journal(folder, ranks.rank)
    with ExitStack() as cleanup:
        ranks.on_rank_zero(lambda: cleanup.enter_context(RunDir(folder).lock()))
        run_id = ranks.on_rank_zero(lambda: _begin(settings, folder, journal, models))
        if not run_id:
            return
        if ranks.is_rank_zero:
            _announce(settings, test, candidates, folder)
        with explaining_memory("Lower batch_size."), _explaining_the_disk(folder):
            samples = ranks.all_gather(_score(sources, test.episodes, settings, journal, ranks))
            if ranks.is_rank_zero:
                results, training = Results(samples, models), _training(candidates)
                with published(results, about, settings, folder, run_id, training):
                    journal.remove()


def _sources(
    settings: EvaluateSettings,
    candidates: list[Candidate],
    answers: list[tuple[Predictions, EpisodeAnswers]],
    ranks: Ranks,
) -> list[Source]:
    run = partial(sweep, grid=settings.grid, batch_size=settings.batch_size)
    sources = [
        Source(
            replace(c.info, settings={**c.info.settings, **settings.sampling}),
            lambda c=c: partial(run, c.learner(str(ranks.device))),  # type: ignore[misc]
        )
        for c in candidates
    ]
    sources += [Source(p.info, lambda a=a: a.score) for p, a in answers]  # type: ignore[misc]
    sources.append(Source(ModelInfo(BASELINE_MODEL, BASELINE_MODEL), lambda: partial(run, None)))
    names = [*{name for c in candidates for name in (c.info.name, c.info.kind)}]
    names += [each.name for each, _ in answers]
    if taken := [name for name in names if names.count(name) > 1]:
        raise UserError(f"Two models are called {taken[0]}. Rename the file of predictions.")
    if len(set(ranks.all_gather([str([source.info.version for source in sources])]))) > 1:
        raise UserError("A checkpoint changed while the ranks were reading it. Launch again.")
    return sources


def _about(
    settings: EvaluateSettings, test: EpisodeSet, candidates: list[Candidate]
) -> dict[str, str]:
    about = test.about | {"checkpoints": ", ".join(dict.fromkeys(c.origin for c in candidates))}
    return about | {key: str(value) for key, value in settings.sampling.items()}


def _begin(
    settings: EvaluateSettings, folder: Path, journal: Journal, models: list[ModelInfo]
) -> str | None:
    """The run's id, or None if this very evaluation has finished already."""
    run_id = run_id_for(folder, settings)
    if (folder / REPORT).exists() and not journal.files():
        if read_models(folder) != models:
            RunDir(folder).refuse_to_overwrite()
        print(Results.load(folder).table(), flush=True)
        notice(f"{folder} has these results already.")
        return None
    remove_scratch_files(folder)
    RunDir(folder).write_record("evaluate", run_id, settings)
    return run_id


def _announce(
    settings: EvaluateSettings, test: EpisodeSet, candidates: list[Candidate], folder: Path
) -> None:
    for candidate in candidates:
        info = candidate.info
        if info.status == "unfinished":
            notice(f"{info.name} is unfinished, at step {info.step}.")
    ruleless = dict.fromkeys(c.info.kind for c in candidates if not c.checkpoint.rule_dialect)
    for kind in ruleless if settings.methods != ("direct",) else ():
        notice(f"{kind} was never shown rules, so it skips the iil methods.")
    unaware = dict.fromkeys(c.info.name for c in candidates if not c.reads_counterexamples)
    for name in unaware if settings.n_counterexamples else ():
        notice(f"{name} wasn't trained with counterexamples, so its prompts leave them out.")
    source = test.about.get("benchmark", test.about["corpus"])
    notice(
        f"Evaluating on {len(test.episodes):,} {settings.split} rules of {source}. If this stops, "
        f"launch it again with {override('run_dir', folder)} to go on."
    )


def _score(
    sources: list[Source],
    episodes: list[Episode],
    settings: EvaluateSettings,
    journal: Journal,
    ranks: Ranks,
) -> list[AnySample]:
    """This rank's samples. A resumed launch makes the batches that the first would have."""
    grid: Grid = settings.grid
    mine = longest_first(episodes[ranks.rank :: ranks.size], grid)
    keys = [f"{source.info.name} {source.info.version}" for source in sources]
    done, size = journal.read(mine), max(settings.batch_size // grid.n_prompts, 1)
    samples = [sample for key in keys for found in done[key].values() for sample in found]
    total, initial = len(mine) * len(keys), sum(len(done[key]) for key in keys)
    if initial and ranks.is_rank_zero:
        notice(f"Resuming, with {initial / total:.0%} done.")
    with progress("Evaluating", total, "episodes", show=ranks.is_rank_zero, initial=initial) as bar:
        for source, key in zip(sources, keys, strict=True):
            if left := [episode for episode in mine if episode.id not in done[key]]:
                score = source.load()
                for batch in (left[at : at + size] for at in range(0, len(left), size)):
                    found = list(score(batch))
                    journal.add(key, batch, found)
                    samples += found
                    bar.update(len(batch))
    return samples


@contextmanager
def _explaining_the_disk(folder: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        raise RankFailure(
            f"{error.strerror or error}{where}. The samples so far are safe: put that right, and "
            f"launch again with {override('run_dir', folder)}."
        ) from error


def _training(candidates: list[Candidate]) -> dict[str, Any]:
    """The models' runs and their W&B group, and a lone model's size and budget."""
    runs = list(dict.fromkeys(candidate.info.run_id for candidate in candidates))
    training: dict[str, Any] = {"training_runs": runs}
    if candidates:
        training["group"] = (
            candidates[0].checkpoint.config.get("logger", {}).get("group") or runs[0]
        )
    if len(runs) == 1:
        last = candidates[-1].info
        training |= {
            key: getattr(last, key) for key in ("train_seed", "parameters", "train_tokens")
        }
    return training
