"""Pretrained language models: the protocol that suites see, its clients, and the reply cache."""
