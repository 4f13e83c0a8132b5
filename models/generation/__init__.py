"""Generating text from a backbone: top-k sampling, beam search and their key-value caches."""
