"""What a model saw in each stage of its training: the corpus, or at least its rules' hashes."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reanalogy.corpus import Corpus, load_corpus
from reanalogy.corpus.cache import cache_folder
from reanalogy.corpus.mixing import parts_of
from reanalogy.corpus.sources import PUBLISHED
from reanalogy.corpus.trained import (
    Hashes,
    TrainedRules,
    read_hashes,
    training_hashes,
    write_hashes,
)
from reanalogy.errors import UserError
from reanalogy.models import shipped
from reanalogy.rules import Dialect
from reanalogy.runs.folder import CORPUS, EARLIER_CORPORA, LAST

# Before this `presets_version`, `local` mined every installed package, and a rule file's own
# splits were ignored.
CORPORA_CHANGED = 3


@dataclass(frozen=True)
class Stage:
    """One training run in a model's history, as `stages_of` records it."""

    source: Mapping[str, Any]  # the arguments of `load_corpus`
    fingerprint: str
    dialect: Dialect
    reward: bool = False
    plain_rules: bool = True  # where that wasn't recorded, it is the safe guess
    presets_version: int = 1
    train_tokens: int | None = None
    train_flops: int | None = None

    @property
    def is_private(self) -> bool:
        """Whether its rules may be the user's own."""
        public = {*PUBLISHED, "local"} if self.presets_version >= CORPORA_CHANGED else {*PUBLISHED}
        return not public.issuperset(parts_of(self.source["name"]))

    def corpus(self, folder: Path) -> Corpus | None:
        """The copy in the model's `folder`, or else the same from its source, if either is left."""
        for path in (folder / EARLIER_CORPORA / f"{self.fingerprint}.json", folder / CORPUS):
            with suppress(UserError):
                if (corpus := Corpus.read(path)).fingerprint == self.fingerprint:
                    return corpus
        try:
            corpus = load_corpus(**self.source)
        except UserError:
            if not self.is_private:  # a download failed, and the error says how to mend that
                raise
            return None
        return corpus if corpus.fingerprint == self.fingerprint else None

    def hashes(self, folder: Path, corpus: Corpus | None = None) -> Hashes | None:
        for place in (folder, shipped.FOLDER, cache_folder() / "corpora"):
            if hashes := read_hashes(place, self.fingerprint):
                return hashes
        corpus = corpus or self.corpus(folder)
        return training_hashes(corpus) if corpus else None

    def trained_rules(self, folder: Path, at_hand: Corpus) -> TrainedRules:
        """`at_hand` is a corpus that may be this stage's own."""

        def load_hashes() -> Hashes | None:
            is_own = at_hand.fingerprint == self.fingerprint
            hashes = self.hashes(folder, at_hand if is_own else None)
            if hashes is None and (self.plain_rules or not self._is_split_by_form):
                raise UserError(
                    f"The model in {folder} trained on {self.source['path'] or self.source['name']}"
                    f" (fingerprint {self.fingerprint}), which is gone or has changed, so its rules"
                    " can't be told from unseen ones. Export the model from its run folder again, "
                    f"or save that corpus as {folder / CORPUS}."
                )
            return hashes

        return TrainedRules(self.dialect, self.plain_rules, self._is_split_by_form, load_hashes)

    @property
    def _is_split_by_form(self) -> bool:
        if {*PUBLISHED, "local"}.issuperset(parts_of(self.source["name"])):
            return True
        may_be_saved_corpus = (self.source["path"] or ".json").endswith(".json")
        return self.presets_version < CORPORA_CHANGED and not may_be_saved_corpus


def model_folder(checkpoint: Path) -> Path:
    """An export itself, the run folder of a checkpoint, or the folder that a copy lies in."""
    if checkpoint.is_dir():
        return checkpoint
    folder = checkpoint.absolute().parent
    return folder.parent if folder.name == LAST.parent.name else folder


def copy_hashes(stages: Iterable[Stage], source: Path, target: Path) -> None:
    """So that the model in `target` can be evaluated whatever becomes of its corpora."""
    for stage in stages:
        if hashes := stage.hashes(source):
            write_hashes(target, stage.fingerprint, hashes)


def totals(stages: Sequence[Stage]) -> dict[str, Any]:
    """`train_tokens` and `train_flops` over all stages; None if a stage's count is unknown."""
    counts = {key: [getattr(s, key) for s in stages] for key in ("train_tokens", "train_flops")}
    return {key: None if None in each else sum(each) for key, each in counts.items()}
