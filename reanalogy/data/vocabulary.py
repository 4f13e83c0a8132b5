"""Tokens are UTF-8 bytes. The markers take five byte values that UTF-8 never uses.

    BEGIN NOT counterexample END ... fact END fact END ... RULE rule END

So a sequence is just `bytes`, there are 256 tokens, and no text is unknown.
"""

from collections.abc import Iterable
from itertools import accumulate

NOT, PAD, BEGIN, END, RULE = 0xFB, 0xFC, 0xFD, 0xFE, 0xFF
SIZE = 256
CONTEXT = 1024  # room for 15 slots of 64 bytes

_END = bytes([END])
_LONGEST_REPLY = 132  # a rule and a fact, with their markers


def encode_facts(facts: Iterable[str]) -> bytes:
    return b"".join([fact.encode() + _END for fact in facts])


def encode_rule(pattern: str) -> bytes:
    return bytes([RULE]) + pattern.encode() + _END


def encode_prompt(facts: Iterable[str], counterexamples: Iterable[str] = ()) -> bytes:
    return encode_row(encode_facts(facts), counterexamples, CONTEXT - _LONGEST_REPLY)


def encode_row(slots: bytes, counterexamples: Iterable[str], limit: int = CONTEXT) -> bytes:
    """Return BEGIN, as many counterexamples as fit within `limit` tokens, and then `slots`.

    Counterexamples come first, so that a model which has seen a fact never expects another one.
    """
    marked = [bytes([NOT]) + text.encode() + _END for text in counterexamples]
    fitting = sum(size + len(slots) < limit for size in accumulate(map(len, marked)))
    return b"".join([bytes([BEGIN]), *marked[:fitting], slots])


def decode(tokens: Iterable[int]) -> tuple[list[str], str | None]:
    """Return a row's facts, and its rule if it has one. An unfinished slot is dropped."""
    slots = bytes(map(int, tokens)).translate(None, bytes([PAD, BEGIN])).split(_END)[:-1]
    facts, rule = [], None
    for slot in slots:
        if slot.startswith(bytes([RULE])):
            rule = slot[1:].decode(errors="replace")
        elif not slot.startswith(bytes([NOT])):
            facts.append(slot.decode(errors="replace"))
    return facts, rule
