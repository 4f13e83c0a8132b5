"""Translating patterns between Python's syntax and JavaScript's or PCRE's."""
