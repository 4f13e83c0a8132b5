"""Finding the corpus of each stage that a model was trained in."""

from pathlib import Path
from typing import Any

from reanalogy.corpus import Corpus, load_corpus
from reanalogy.corpus.mixing import parts_of
from reanalogy.runs.folder import CORPUS, EARLIER_CORPORA


def stored_corpus(checkpoint: Path, stage: dict[str, Any]) -> Corpus | None:
    """The copy in the run folder of `checkpoint`, if there is one."""
    run = checkpoint.parent.parent
    for path in (run / EARLIER_CORPORA / f"{stage['fingerprint']}.json", run / CORPUS):
        if path.exists() and (corpus := Corpus.read(path)).fingerprint == stage["fingerprint"]:
            return corpus
    return None


def stage_corpus(checkpoint: Path, stage: dict[str, Any]) -> Corpus | None:
    """The stored copy, or else the same corpus from its source; None if neither is left."""
    if corpus := stored_corpus(checkpoint, stage):
        return corpus
    name, path, dialect = (stage["source"][key] for key in ("name", "path", "dialect"))
    if "file" in parts_of(name) and not (path and Path(path).expanduser().exists()):
        return None
    corpus = load_corpus(name, path=path, dialect=dialect)
    return corpus if corpus.fingerprint == stage["fingerprint"] else None
