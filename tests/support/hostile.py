"""Seeded completions that are meant to crash or stall a scorer."""

import json
from random import Random

ATOMS = [
    *(".", "(?s:.)", r"\w", r"\W", r"\S", r"[\s\S]", "[^a]", "a", "", r"\b", "$", r"\1", "\ud800"),
    *(r"[\x00-\U0010ffff]", r"[^\x00-\u024f]", r"(?i:[\u0100-\uffff])", r"[^\s\S]", "[[a]"),
]
REPEATS = ["*", "+", "?", "*?", "*+", "{2}", "{0,30}", "{9,}", "{64}", "{999}", "{4000000000}"]
GROUPS = ["({})", "(?:{})", "(?={})", "(?!{})", "(?>{})", "(?i:{})", "(?(1){})", "(?<!a){}"]
BRICS_ATOMS = [".", "[a-z]", "[0-9]", "a", ".*", "[^a]", r"\b"]
BRICS_GROUPS = ["({})", "(~({}))", "(({})&(.*a.{{9}}))", "(.*{}.*)"]
NOISE = [
    *("<answer>", "</answer>", "<brics>", "</brics>", "<think>", "</think>", "```", "`", "**"),
    *('"', "'", "\\", "\n", " ", "\0", "\udfff", "[", "(", "{", '{"a":', "or ", "wait, ", "9"),
]


def pattern(rng, depth, atoms=ATOMS, groups=GROUPS):
    if not depth:
        return rng.choice(atoms) + rng.choice(["", "", *REPEATS[:4]])
    parts = [pattern(rng, depth - 1, atoms, groups) for _ in range(rng.randint(1, 3))]
    group = rng.choice(groups).format(rng.choice(["", "|"]).join(parts))
    return group + rng.choice(REPEATS if rng.random() < 0.3 else ["", "*", "+"])


def rule(rng):
    """Nested repeats and lookarounds, or a great many costly classes."""
    if rng.random() < 0.1:
        form = rng.choice([r"(?i:[\u{:04x}-\uffff])?", r"[^\x00-\u{:04x}]?", "(?!.*{})", "(.*)"])
        body = "".join(form.format(rng.randrange(600, 9000)) for _ in range(rng.randint(5, 200)))
    else:
        body = pattern(rng, rng.randint(1, 4))
    return rng.choice(["({})", "(.*){}", r"(.*)*{}\1", "({})|.*", "(?!({}x)).*"]).format(body)


def completion(seed):
    rng = Random(seed)
    kind = rng.random()
    if kind < 0.5:
        return f"<answer>{rule(rng)}</answer>"
    if kind < 0.65:
        return f"<brics>{pattern(rng, rng.randint(1, 4), BRICS_ATOMS, BRICS_GROUPS)}</brics>"
    if kind < 0.75:  # the reader tries each claim, with and without each wrapper
        return "\n".join(f'<answer> `"{rule(rng)}"` </answer>' for _ in range(10))
    if kind < 0.8:
        return f"<answer>{json.dumps(rng.choice(NOISE) * rng.choice([1, 60, 3000]))}</answer>"
    if kind < 0.9:
        return "".join(rng.choices(NOISE, k=rng.choice([3, 30, 3000])))
    body = "".join(rng.choices(NOISE, k=rng.randint(1, 2))) * rng.choice([1900, 4000, 300_000])
    return rng.choice(["{}", "<answer>{}</answer>", "<answer>{}"]).format(body)
