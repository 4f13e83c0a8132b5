"""Translate patterns between Python's syntax and JavaScript's or PCRE's.

translation.py translates to Python, with the parser in js_pcre_parser.py and the character classes
in js_pcre_classes.py. export.py translates from Python, for `infer --syntax`.
"""
