"""From a command line as people type it to one that Hydra reads as they meant."""

import re
from pathlib import Path

CONFIGS = "reanalogy.conf"

# Their values are text, even where they look like numbers.
_TEXT = {"run_dir", "data.path", "checkpoint", "init_from", "export", "predictions", "llm.model"}
_TEXT |= {"logger.name", "logger.group", "logger.project", "logger.entity", "llm.system_prompt"}
_TAKING_A_VALUE = ("--config-dir", "-cd", "--config-name", "-cn", "--package", "-p", "--cfg", "-c")
_HYDRAS_OWN = re.compile(r"""['"\\${]|^\w+\(.*\)$""")  # quotes, escapes, interpolations, functions


def for_hydra(words: list[str]) -> list[str]:
    """Overrides come first, since Hydra refuses those that a flag has split in two."""
    overrides, flags, rest = [], [], iter(words)
    for word in rest:
        name, _, value = word.partition("=")
        if name in ("--config-path", "-cp"):
            # Hydra would look beside our own source, and then no longer find our presets.
            flags.append(f"--config-path={Path(value or next(rest, '')).expanduser().absolute()}")
            if not any("hydra.searchpath" in other for other in words):
                overrides.append(f"hydra.searchpath=[pkg://{CONFIGS}]")
        elif word in _TAKING_A_VALUE:
            flags += [word, next(rest, "")]
        elif word.startswith("-") or (flags[-1:] in (["--info"], ["-i"]) and "=" not in word):
            flags.append(word)
        else:
            overrides.append(_quoted(word))
    return overrides + flags


def _quoted(override: str) -> str:
    key, equals, value = override.partition("=")
    if _HYDRAS_OWN.search(value):
        return override

    def quote(item: re.Match[str]) -> str:
        text = item[0].strip()
        needed = key.lstrip("+") in _TEXT or not text.isascii()
        return f"'{text}'" if needed and text and text.lower() != "null" else item[0]

    return key + equals + re.sub(r"[^\[\],]+", quote, value)
