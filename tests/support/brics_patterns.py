"""Patterns in the brics dialect, for tests of its samplers."""

from random import Random

ATOMS = ["a", "b", "ab", " ", ".", ".*", "[a1]", "[^a]", r"\b", r"\b", "()"]
FORMS = ["{}{}", "{}{}", "({}|{})", "({}&{})", "~({})"]
FORMS += [f"({{}}){repeat}" for repeat in ("*", "+", "?", "{{2}}", "{{0,2}}", "{{2,}}")]
# The outline's draws seldom match these, so `Rule` has to search.
RARELY_MATCHED = [
    r".*\b(([A-Za-z]+)&(q.*)&(~(.*u.*)))\b.*",
    r"(.*\b[A-Za-z]{5}\b.*){3}",
    "(.*dog.*)&(.*truck.*)&([a-z]+)",
    r"(.*((\b[A-Za-z]+\b)&(.*ly.*)).*){3,}",
]


def generated(count):
    rng = Random(0)

    def pattern(depth):
        if not depth or rng.random() < 0.1:
            return rng.choice(ATOMS)
        return rng.choice(FORMS).format(pattern(depth - 1), pattern(depth - 1))

    return [pattern(3) for _ in range(count)]
