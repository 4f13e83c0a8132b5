"""Seeds that are the same in every process, unlike Python's `hash`."""

import hashlib


def stable_seed(*parts: int | str) -> int:
    """A 63-bit seed that depends on these parts, in this order, and on nothing else."""
    digest = hashlib.blake2b(ascii(parts).encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 1
