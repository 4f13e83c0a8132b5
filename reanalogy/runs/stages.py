"""What a model saw in each stage of its training: the corpus, or at least its rules' hashes.

`folder` is always the model's own: a run folder or an export.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from reanalogy.corpus import Corpus, load_corpus, trained
from reanalogy.corpus.cache import cache_folder
from reanalogy.corpus.mixing import parts_of
from reanalogy.corpus.sources import PUBLISHED
from reanalogy.errors import UserError
from reanalogy.migrations import EARLIER_CORPORA, has_old_corpora
from reanalogy.models import shipped
from reanalogy.models.checkpoint import Stage
from reanalogy.runs.folder import CORPUS


def is_private(stage: Stage) -> bool:
    """Return whether the stage's rules may be the user's own."""
    public = {*PUBLISHED} if has_old_corpora(stage.presets_version) else {*PUBLISHED, "local"}
    return not public.issuperset(parts_of(stage.source["name"]))


def saved_corpus(stage: Stage, folder: Path) -> Corpus | None:
    """Return the copy of the stage's corpus, if `folder` has one."""
    for path in (folder / EARLIER_CORPORA / f"{stage.fingerprint}.json", folder / CORPUS):
        with suppress(UserError):
            if (corpus := Corpus.read(path)).fingerprint == stage.fingerprint:
                return corpus
    return None


def stage_corpus(stage: Stage, folder: Path) -> Corpus | None:
    """Return the stage's corpus, from its copy or its source, or None if both are gone."""
    if corpus := saved_corpus(stage, folder):
        return corpus
    try:
        corpus = load_corpus(**stage.source)
    except UserError:
        if not is_private(stage):  # a download failed, and the error says how to fix that
            raise
        return None
    return corpus if corpus.fingerprint == stage.fingerprint else None


def trained_rules(stage: Stage, folder: Path, loaded: Corpus) -> trained.TrainedRules:
    """Return the rules that the stage trained on. `loaded` is a corpus that may be its own."""
    is_split_by_form = _is_split_by_form(stage)

    def load_hashes() -> trained.Hashes | None:
        hashes = _hashes(stage, folder, loaded if loaded.fingerprint == stage.fingerprint else None)
        if hashes is None and (stage.plain_rules or not is_split_by_form):
            raise UserError(
                f"The model in {folder} trained on {stage.source['path'] or stage.source['name']}"
                f" (fingerprint {stage.fingerprint}), which is gone or has changed, so its rules"
                " can't be told from unseen ones. Export the model from its run folder again, "
                f"or save that corpus as {folder / CORPUS}."
            )
        return hashes

    return trained.TrainedRules(stage.dialect, stage.plain_rules, is_split_by_form, load_hashes)


def copy_hashes(stages: Iterable[Stage], source: Path, target: Path) -> None:
    """Store the stages' hashes in `target`, so that its model needs none of their corpora."""
    for stage in stages:
        if hashes := _hashes(stage, source):
            trained.write_hashes(target, stage.hashes_key, hashes)


def totals(stages: Sequence[Stage]) -> dict[str, Any]:
    """Return `train_tokens` and `train_flops` over all stages; None if a stage has no count."""
    counts = {key: [getattr(s, key) for s in stages] for key in ("train_tokens", "train_flops")}
    return {key: None if None in each else sum(each) for key, each in counts.items()}


def _hashes(stage: Stage, folder: Path, corpus: Corpus | None = None) -> trained.Hashes | None:
    for place in (folder, shipped.FOLDER, cache_folder() / "corpora"):
        if hashes := trained.read_hashes(place, stage.hashes_key):
            return hashes
    corpus = corpus or stage_corpus(stage, folder)
    return trained.training_hashes(corpus, stage.n_rules) if corpus else None


def _is_split_by_form(stage: Stage) -> bool:
    """Return whether each rule's normal form decided its split, rather than the user's file."""
    if {*PUBLISHED, "local"}.issuperset(parts_of(stage.source["name"])):
        return True
    may_be_saved_corpus = (stage.source["path"] or ".json").endswith(".json")
    return has_old_corpora(stage.presets_version) and not may_be_saved_corpus
