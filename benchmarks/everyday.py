"""`reanalogy.infer` and `template` on examples as people write them, and the command's speed.

    python benchmarks/everyday.py

A language model wrote and labelled the sets in everyday_sets.jsonl: examples, other strings of
their kind, and malformed ones. The heuristics were settled on other sets.
"""

import json
import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import fmean, median

from reanalogy.models.shipped import FOLDER
from reanalogy.scoring import template
from reanalogy.terminal import table

INFER = [sys.executable, "-m", "reanalogy", "infer"]
BARE_LOAD = f"import transformers; transformers.AutoModelForCausalLM.from_pretrained('{FOLDER}')"


def timed(command: list[str], given: str = "") -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(command, input=given, text=True, capture_output=True, check=True)
    return time.perf_counter() - start, done.stdout


def marks(patterns: list[str], sets: list[dict]) -> list[str]:
    pairs = list(zip(patterns, sets, strict=True))
    accepted = [fmean(bool(re.fullmatch(p, text)) for text in s["accept"]) for p, s in pairs]
    rejected = [fmean(not re.fullmatch(p, text) for text in s["reject"]) for p, s in pairs]
    flawless = sum(a == r == 1 for a, r in zip(accepted, rejected, strict=True))
    return [f"{fmean(accepted):.2f}", f"{fmean(rejected):.2f}", f"{flawless} of {len(sets)}"]


def main() -> None:
    lines = Path(__file__).with_name("everyday_sets.jsonl").read_text("utf-8").splitlines()
    sets = list(map(json.loads, lines))
    batch = "\n".join(json.dumps({"facts": s["examples"]}) for s in sets * 4)
    seconds, output = timed([*INFER, "--batch", "-"], batch)
    inferred = [json.loads(line)["rules"][0]["pattern"] for line in output.splitlines()]
    rows = [
        ["infer", *marks(inferred[: len(sets)], sets)],
        ["template", *marks([template(s["examples"]) for s in sets], sets)],
    ]
    print(table([["first rule", "accepts", "rejects", "sets without a mistake"], *rows]))
    print(f"\n--batch: {len(inferred) / seconds:.1f} sets a second, start-up included")
    commands = [[*INFER, "2024-01-05", "1999-12-31"], [sys.executable, "-c", BARE_LOAD]]
    rounds = [[timed(command)[0] for command in commands] for _ in range(3)]
    print(
        "One set: {:.1f} s. A bare load: {:.1f} s.".format(*map(median, zip(*rounds, strict=True)))
    )


if __name__ == "__main__":
    main()
