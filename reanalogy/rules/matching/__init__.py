"""Deciding whether a rule matches a text, in bounded time."""
