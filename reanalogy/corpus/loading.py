"""Load a corpus by name: pick its sources, and build it unless it is cached."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from reanalogy.corpus.building import Entry, build_corpus
from reanalogy.corpus.cache import cached
from reanalogy.corpus.corpus import Corpus
from reanalogy.corpus.mining import Environment
from reanalogy.corpus.mixing import mixture, parts_of, without_overlap
from reanalogy.corpus.sources import CORPUS_NAMES, PUBLISHED
from reanalogy.corpus.user_files import READER_VERSION, SAVED_CORPUS, file_corpus, read_text
from reanalogy.errors import UserError
from reanalogy.rules.dialects.translation import FOREIGN_DIALECTS, SourceDialect
from reanalogy.utils.terminal import notice

_MESSAGES_SHOWN = 20


def load_corpus(
    name: str,
    *,
    path: str | Path | None = None,
    dialect: SourceDialect | None = None,
    column: str | None = None,
) -> Corpus:
    """Return the corpus called `name`, or for "file", the rules in `path`. "wild+file" mixes two.

    `dialect` defaults to the source's own. With "python", a file's records are taken literally,
    and `kb13` and `nl_rx_turk` are read as the paper did. With "javascript" or "pcre", a file's
    rules are translated, and the corpus is a Python one. `column` names the file's column or key
    that holds the patterns.
    """
    parts = parts_of(name)
    for part in parts or [name]:
        if part not in CORPUS_NAMES:
            raise UserError(f"There is no corpus {part!r}. Choose from {', '.join(CORPUS_NAMES)}.")
    if dialect not in (None, *get_args(SourceDialect)):
        choices = ", ".join(get_args(SourceDialect))
        raise UserError(f"There is no dialect {dialect!r}. Choose from {choices}.")
    if "file" in parts and not path:
        raise UserError("The file corpus needs a path, as in data=file data.path=rules.txt.")
    if "file" not in parts and (path or column or dialect in FOREIGN_DIALECTS):
        raise UserError(
            f"The {name} corpus takes no path, column or dialect to translate. Only a file does: "
            "leave that out, or use data=file."
        )
    file = Path(path or "").expanduser()
    corpora = [
        _load_file(file, dialect, column) if part == "file" else _load_named(part, dialect)
        for part in parts
    ]
    if len(corpora) == 1:
        return corpora[0]
    mixed = mixture(name, corpora)
    return without_overlap(mixed, corpora[parts.index("file")]) if "file" in parts else mixed


def add_to_cache(name: str, corpus: Corpus) -> None:
    """Cache a published corpus that was built elsewhere, so that loading it needs no network."""
    cached(name, f"{corpus.dialect} {PUBLISHED[name].cache_key}", lambda: corpus)


def _load_named(name: str, asked: SourceDialect | None) -> Corpus:
    source = Environment() if name == "local" else PUBLISHED[name]
    if asked == "brics" and source.dialect == "python":
        raise UserError(f"The {name} corpus holds Python regexes, so it can't be read as brics.")
    dialect = "python" if asked == "python" else source.dialect
    key = f"{dialect} {source.cache_key}"
    return cached(name, key, lambda: build_corpus(name, [*map(Entry, source.patterns())], dialect))


def _load_file(path: Path, dialect: SourceDialect | None, column: str | None) -> Corpus:
    text = read_text(path)
    if SAVED_CORPUS.match(text):
        corpus = Corpus.read(path)
        if dialect not in (None, corpus.dialect):
            raise UserError(f"{path} is a saved {corpus.dialect} corpus; give no other dialect.")
        return without_overlap(corpus, corpus)
    digest = hashlib.sha256(text.encode()).hexdigest()
    key = f"{READER_VERSION} {dialect} {column!r} {path.suffix} {digest}"
    corpus = cached("file", key, lambda: file_corpus(text, path, dialect, column))
    _report("Rewrote", path, corpus.funnel.notices)
    _report("Skipped", path, corpus.funnel.skipped)
    return corpus


def _report(verb: str, path: Path, messages: Sequence[str]) -> None:
    """Print the first few messages, with each cause once before any is repeated."""
    firsts = set({message.partition(": ")[2]: message for message in reversed(messages)}.values())
    for message in sorted(messages, key=lambda message: message not in firsts)[:_MESSAGES_SHOWN]:
        notice(f"{verb} {path}, {message}")
    if (more := len(messages) - _MESSAGES_SHOWN) > 0:
        notice(f"{verb} {more:,} more; `reanalogy corpus {path} --json` lists them all.")
