"""Telling apart the models behind one server's address and name, by how they reply.

Even at temperature 0, batches and prompt caches change the rounding, and with it some replies. So
one repeated reply counts for more than several changed ones.
"""

from collections.abc import Awaitable, Callable, Sequence

# Open-ended, so that like models differ. Changing these changes every fingerprint.
PROBES = (
    "Start a story about a lighthouse.",
    "Invent a strange animal, and describe it.",
    "Make up a proverb, and explain it.",
    "Name a new city, and say what it is known for.",
)
PROBE_TOKENS = 32


async def recognise(
    reported: str, first: str, probe: Callable[[str], Awaitable[str]], known: Sequence[str]
) -> str:
    """Return the `known` fingerprint of this model, or a new one.

    A fingerprint joins hashes: of what the server has `reported` about the model, and of the reply
    to each of `PROBES`. `probe` gives such a hash, and has given `first` for the first prompt.
    """
    candidates = [name for name in known if name.startswith(f"{reported}:")]
    hashes: list[str] = []
    for prompt in PROBES:
        hashes.append(await probe(prompt) if hashes else first)
        for name in candidates:
            if name.split(":")[len(hashes)] == hashes[-1]:
                return name
    # A server that can't repeat its own replies is known only by what it reports.
    if candidates and not {await probe(prompt) for prompt in PROBES} & set(hashes):
        return candidates[-1]
    return ":".join([reported, *hashes])


def are_repeats(pairs: Sequence[tuple[str, str]]) -> bool:
    """Whether all new replies start like the old ones, or two do that are no bare answers."""
    repeated = [old for old, new in pairs if old and old[:80] == new[:80]]
    return len(repeated) == len(pairs) or sum(len(old) >= 30 for old in repeated) >= 2
