"""Benchmarks for pretrained LLMs, and their one runner. It knows a model only as an `LLM`."""
