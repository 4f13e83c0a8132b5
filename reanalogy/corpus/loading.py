"""From a corpus's name to the corpus: pick the source, and build it unless it is cached."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import cast, get_args

from reanalogy.corpus.building import Entry, build_corpus
from reanalogy.corpus.cache import cached
from reanalogy.corpus.corpus import Corpus
from reanalogy.corpus.environment import describe_environment, mine_environment
from reanalogy.corpus.mixing import is_split_by_hash, mixture, parts_of, with_disjoint_splits
from reanalogy.corpus.sources import CORPUS_NAMES, PUBLISHED
from reanalogy.corpus.user_files import READER_VERSION, file_corpus, is_saved_corpus, read_text
from reanalogy.errors import UserError
from reanalogy.rules import Dialect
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
    """The corpus called `name`, or with "file", the rules in `path`. "wild+file" mixes two.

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
    if dialect in FOREIGN_DIALECTS and "file" not in parts:
        raise UserError(f"Only a file can be read as {dialect}. Give {name} no such dialect.")
    if "file" in parts and not path:
        raise UserError("The file corpus needs a path, as in data=file data.path=rules.txt.")
    if path and "file" not in parts:
        raise UserError(f"The {name} corpus takes no path. To read {path}, use data=file.")
    if column and "file" not in parts:
        raise UserError(f"Only a file has columns. Give {name} no column.")
    file = Path(path or "").expanduser()
    corpora = [
        _load_file(file, dialect, column) if part == "file" else _load_part(part, dialect)
        for part in parts
    ]
    if len(corpora) == 1:
        return corpora[0]
    mixed = mixture(name, corpora)
    return _without_overlap(mixed, corpora[parts.index("file")]) if "file" in parts else mixed


def add_to_cache(name: str, corpus: Corpus) -> None:
    """Caches the published corpus `name` as it was built elsewhere, so that it needs no network."""
    cached(name, f"{corpus.dialect} {PUBLISHED[name].checksums}", lambda: corpus)


def _load_part(name: str, asked: SourceDialect | None) -> Corpus:
    dialect = None if asked in FOREIGN_DIALECTS else cast(Dialect | None, asked)
    if name == "local":
        return _load_named(name, "python", dialect, describe_environment(), mine_environment)
    source = PUBLISHED[name]
    return _load_named(name, source.dialect, dialect, source.checksums, source.patterns)


def _load_named(
    name: str, own: Dialect, asked: Dialect | None, key: str, patterns: Callable[[], list[str]]
) -> Corpus:
    dialect = asked or own
    if own == "python" and dialect != own:
        raise UserError(f"The {name} corpus holds Python regexes, so it can't be read as {asked}.")
    return cached(
        name,
        f"{dialect} {key}",
        lambda: build_corpus(name, [Entry(pattern) for pattern in patterns()], dialect),
    )


def _load_file(path: Path, dialect: SourceDialect | None, column: str | None) -> Corpus:
    text = read_text(path)
    if is_saved_corpus(text):
        corpus = Corpus.read(path)
        if dialect not in (None, corpus.dialect):
            raise UserError(f"{path} is a saved {corpus.dialect} corpus; give no other dialect.")
        return _without_overlap(corpus, corpus)
    digest = hashlib.sha256(text.encode()).hexdigest()
    key = f"{READER_VERSION} {dialect} {column!r} {path.suffix} {digest}"
    corpus = cached("file", key, lambda: file_corpus(text, path, dialect, column))
    _report("Rewrote", path, corpus.funnel.notices)
    _report("Skipped", path, corpus.funnel.skipped)
    return corpus


def _report(verb: str, path: Path, messages: Sequence[str]) -> None:
    """Prints the first few, with each cause once before any is repeated."""
    firsts = set({message.partition(": ")[2]: message for message in reversed(messages)}.values())
    for message in sorted(messages, key=lambda message: message not in firsts)[:_MESSAGES_SHOWN]:
        notice(f"{verb} {path}, {message}")
    if (more := len(messages) - _MESSAGES_SHOWN) > 0:
        notice(f"{verb} {more:,} more; `reanalogy corpus {path} --json` lists them all.")


def _without_overlap(corpus: Corpus, from_file: Corpus) -> Corpus:
    """`corpus` with no rule in two splits. Only its part `from_file` can have put one there."""
    disjoint = cached(
        "disjoint",
        f"{corpus.name} {corpus.fingerprint} {corpus.funnel}",
        lambda: corpus if is_split_by_hash(from_file) else with_disjoint_splits(corpus),
    )
    if removed := corpus.kept - disjoint.kept:
        notice(f"Rules left out of val and test, since an earlier split has them too: {removed:,}.")
    return disjoint
