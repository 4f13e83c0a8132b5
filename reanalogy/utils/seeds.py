"""Seeds that are the same in every process, unlike Python's `hash`."""

import hashlib


def stable_seed(*parts: int | str) -> int:
    """Return a 63-bit seed that depends only on the arguments and their order."""
    digest = hashlib.blake2b(ascii(parts).encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 1
