"""Tokens are UTF-8 bytes. The markers take four byte values that UTF-8 never uses.

    BEGIN fact END fact END ... RULE rule END

So a sequence is just `bytes`, there are 256 tokens, and no text is unknown.
"""

from collections.abc import Iterable

PAD, BEGIN, END, RULE = 0xFC, 0xFD, 0xFE, 0xFF
SIZE = 256
CONTEXT = 1024  # room for 15 slots of 64 bytes

_END = bytes([END])


def encode_facts(facts: Iterable[str]) -> bytes:
    return b"".join([fact.encode() + _END for fact in facts])


def encode_rule(pattern: str) -> bytes:
    return bytes([RULE]) + pattern.encode() + _END


def encode_prompt(facts: Iterable[str]) -> bytes:
    return bytes([BEGIN]) + encode_facts(facts)


def decode(tokens: Iterable[int]) -> tuple[list[str], str | None]:
    """The facts in a row of tokens, and its rule if it has one. An unfinished slot is dropped."""
    slots = bytes(map(int, tokens)).translate(None, bytes([PAD, BEGIN])).split(_END)[:-1]
    facts, rule = [], None
    for slot in slots:
        if slot.startswith(bytes([RULE])):
            rule = slot[1:].decode(errors="replace")
        else:
            facts.append(slot.decode(errors="replace"))
    return facts, rule
