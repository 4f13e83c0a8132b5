"""Where rules come from: sources, mining, the filter and the split. No tokens, no torch."""

from reanalogy.corpus.corpus import SPLITS, Corpus, Funnel, Split
from reanalogy.corpus.loading import load_corpus
from reanalogy.corpus.sources import CORPUS_NAMES

__all__ = ["CORPUS_NAMES", "SPLITS", "Corpus", "Funnel", "Split", "load_corpus"]
