"""An evaluation from start to end: checkpoints and a corpus in, result files out."""

from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from reanalogy.corpus import Corpus, load_corpus
from reanalogy.errors import UserError
from reanalogy.evaluation.settings import EvaluateSettings
from reanalogy.models import shipped
from reanalogy.models.learner import ByteLearner
from reanalogy.reporting.results import Results
from reanalogy.rules import Rule
from reanalogy.runs.checkpoints import Checkpoint, find_checkpoint
from reanalogy.runs.folder import lock_run_dir, new_run_id, refuse_to_overwrite, write_record
from reanalogy.runs.provenance import provenance
from reanalogy.runs.ranks import Ranks, explaining_memory
from reanalogy.runs.stages import stage_corpus
from reanalogy.runs.tracking import tracked
from reanalogy.scoring import METHODS, Episode, Grid, Sample, make_episodes, sweep
from reanalogy.terminal import notice, progress


@dataclass(frozen=True)
class Candidate:
    """A checkpoint to evaluate."""

    name: str
    path: Path
    checkpoint: Checkpoint

    def learner(self, device: str) -> ByteLearner:
        backbone = self.checkpoint.backbone().to(device).eval()
        return ByteLearner(self.name, backbone, self.checkpoint.rule_dialect)

    @cached_property
    def training_corpus(self) -> Corpus | None:
        return stage_corpus(self.path, self.checkpoint.stages[0])


def read_candidates(settings: EvaluateSettings) -> list[Candidate]:
    if not settings.checkpoint and set(settings.methods) & set(METHODS):
        return [Candidate("shipped", shipped.FOLDER, Checkpoint.read(shipped.FOLDER))]
    paths = list(dict.fromkeys(map(find_checkpoint, settings.checkpoint or ())))
    checkpoints = [Checkpoint.read(path) for path in paths]
    kinds = [checkpoint.config["model"]["name"] for checkpoint in checkpoints]
    return [
        Candidate(kind if Counter(kinds)[kind] == 1 else f"{kind} {path}", path, checkpoint)
        for kind, path, checkpoint in zip(kinds, paths, checkpoints, strict=True)
    ]


def evaluate(
    settings: EvaluateSettings, grid: Grid, candidates: list[Candidate], folder: Path, ranks: Ranks
) -> None:
    with ExitStack() as cleanup:
        ranks.on_leader(lambda: cleanup.enter_context(lock_run_dir(folder)))
        ranks.on_leader(lambda: refuse_to_overwrite(folder))
        about, episodes = ranks.on_leader(lambda: _episodes(settings, candidates))
        for candidate in candidates:
            if (
                ranks.leads
                and not candidate.checkpoint.rule_dialect
                and grid.methods != ("direct",)
            ):
                notice(f"{candidate.name} was never shown rules, so it skips the iil methods.")
        with explaining_memory("Lower batch_size."):
            samples = _sweep(candidates, episodes, grid, settings.batch_size, ranks)
        if not ranks.leads:
            return
        results = Results(samples)
        results.write(folder, about)
        run_id = new_run_id()
        write_record(folder, "evaluate", run_id, settings, **provenance())
        print(results.table(), flush=True)
        trained = [candidate.checkpoint.run_id for candidate in candidates]
        config = settings.model_dump(mode="json") | about | {"training_runs": trained}
        first = candidates[0].checkpoint.config.get("logger", {}) if candidates else {}
        group = first.get("group") or [*trained, run_id][0]
        with tracked(
            settings.logger, folder, job_type="evaluate", run_id=run_id, group=group, config=config
        ) as tracker:
            tracker.log_table("results", results.rows)
            tracker.log_table("differences", results.differences)
            tracker.log_figures(results.figures)
        notice(f"Wrote results.csv, samples.jsonl and report.html in {folder}")


def _episodes(
    settings: EvaluateSettings, candidates: list[Candidate]
) -> tuple[dict[str, str], list[Episode]]:
    """The episodes, and what to record about them."""
    data = settings.data
    if data.name:
        corpus = load_corpus(data.name, path=data.path, dialect=data.dialect)
    elif data.path or data.dialect:
        raise UserError("data.path and data.dialect need a corpus too, as in data=file.")
    elif not settings.checkpoint:
        corpus = load_corpus("local")
    elif candidates[0].training_corpus:
        corpus = candidates[0].training_corpus
    else:
        raise UserError("There is no training corpus to evaluate on. Name one, as in data=pypi.")
    patterns = list(corpus.split(settings.split))
    for candidate in candidates:
        patterns = unseen_patterns(patterns, corpus, settings.split, candidate)
    episodes = make_episodes(patterns, corpus.dialect, n_rules=settings.n_rules, seed=settings.seed)
    if not episodes:
        raise UserError(
            f"The {settings.split} split of {corpus.name} has no usable rule that the model didn't "
            "train on. Use a larger corpus or another split."
        )
    notice(f"Evaluating on {len(episodes):,} {settings.split} rules of {corpus.name}.")
    about = {
        "corpus": corpus.name,
        "fingerprint": corpus.fingerprint,
        "split": settings.split,
        "seed": str(settings.seed),
        "checkpoints": ", ".join(map(_origin, candidates)),
    }
    return about, episodes


def _origin(candidate: Candidate) -> str:
    """A later release may ship other weights, so these are known by their run."""
    is_shipped = candidate.path == shipped.FOLDER
    return f"shipped {candidate.checkpoint.run_id}" if is_shipped else str(candidate.path)


def unseen_patterns(
    patterns: list[str], corpus: Corpus, split: str, candidate: Candidate
) -> list[str]:
    """Without the rules that a model trained on in another corpus, at any stage."""
    for stage in candidate.checkpoint.stages:
        # A normal form has the same split in every corpus that we build, but not in a saved one.
        same_splits = corpus.dialect == stage["dialect"] and stage["source"]["name"] != "file"
        if stage["fingerprint"] == corpus.fingerprint or (same_splits and split != "train"):
            continue
        if not (own := stage_corpus(candidate.path, stage)):
            notice(f"A corpus of {candidate.name}'s is gone, so its rules can't be left out.")
            continue
        seen = set(own.train)
        patterns = [pattern for pattern in patterns if pattern not in seen]
        if split == "train" or corpus.dialect == own.dialect:
            forms = {Rule(pattern, own.dialect).normal_form for pattern in seen}
            patterns = [p for p in patterns if Rule(p, corpus.dialect).normal_form not in forms]
    return patterns


def _sweep(
    candidates: list[Candidate], episodes: list[Episode], grid: Grid, batch_size: int, ranks: Ranks
) -> list[Sample]:
    mine = episodes[ranks.rank :: ranks.size]
    prompts = len(mine) * len(grid.n_facts) * (len(candidates) + 1)
    with progress("Evaluating", prompts, "prompts", show=ranks.leads) as bar:
        samples = []
        for candidate in candidates:
            learner = candidate.learner(str(ranks.device))
            samples += sweep(learner, mine, grid, batch_size=batch_size, on_progress=bar.update)
        samples += sweep(None, mine, grid, batch_size=batch_size, on_progress=bar.update)
    return ranks.all_gather(samples)
