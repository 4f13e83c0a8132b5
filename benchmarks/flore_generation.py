"""How long FLoRE's 30,500 questions take to generate, and whether every label holds.

python benchmarks/flore_generation.py [LIMIT]
"""

import argparse
import time
from collections import Counter
from typing import Any

from hydra import compose, initialize_config_module
from omegaconf import OmegaConf

from reanalogy.suites.flore import SUITE
from reanalogy.suites.flore.earley import ContextFree
from reanalogy.suites.flore.grammar import START, Grammar, relaxed
from reanalogy.suites.flore.options import Options
from reanalogy.suites.flore.verifier import verify


def paper_options() -> Options:
    with initialize_config_module("reanalogy.conf", version_base=None):
        preset = OmegaConf.to_container(compose("suite/flore_paper").suite)
    assert isinstance(preset, dict)
    return Options.parse({str(k): v for k, v in preset.items() if k not in ("name", "max_tokens")})


def relaxation_accepts(grammar: Grammar, string: str) -> bool:
    """By Earley's algorithm, which shares no code with the verifier's table."""
    choices: dict[str, list[tuple[str, ...]]] = {f"<{letter}>": [(letter,)] for letter in string}
    for left, right in relaxed(grammar):
        choices.setdefault(f"<{left}>", []).append(tuple(f"<{symbol}>" for symbol in right))
    return ContextFree(f"<{START}>", choices).accepts(string)


def recheck(grammar: Grammar, string: str) -> str:
    """Prove a negative again, by a second algorithm where the relaxed grammar suffices."""
    if not relaxation_accepts(grammar, string):
        return "proven by the relaxed grammar"
    finding = verify(grammar, string, max_steps=100, max_forms=20_000)
    return "proven by exhausted search" if finding.derivable is False else "UNPROVEN"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("limit", type=int, nargs="?", help="questions for each task")
    limit = parser.parse_args().limit
    options = paper_options()

    wall, cpu = time.perf_counter(), time.process_time()
    questions: dict[tuple[str, str], Any] = {}
    prompts = 0
    for item in SUITE.items(options, 0, limit):
        questions[item.task, item.id] = item.details
        prompts += 1
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{len(questions):,} questions, {prompts:,} prompts: {wall:.0f} s wall, {cpu:.0f} s CPU")

    counts: Counter[str] = Counter()
    for (task, _), details in questions.items():
        if details.get("derivable"):
            counts["positives"] += 1
            counts["positives with a shorter derivation"] += (
                len(details["derivation"]) < details["steps"]
            )
        else:
            for string in details.get("negatives") or [details["string"]]:
                counts[f"{task} negatives {recheck(details['grammar'], string)}"] += 1
    for name, count in sorted(counts.items()):
        print(f"{count:>7,} {name}")
    if any("UNPROVEN" in name for name in counts):
        raise SystemExit("Some negatives have no proof.")


if __name__ == "__main__":
    main()
