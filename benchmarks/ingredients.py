"""What each ingredient of `iil_verified` adds to its `rule_score`, on `pypi`.

    python benchmarks/ingredients.py [--split val] [--rules 150]

Each line keeps the ingredients of the lines above it.
"""

import argparse
from collections import defaultdict
from statistics import fmean

from reanalogy import Rule
from reanalogy.corpus import load_corpus
from reanalogy.induction.choosing import beliefs, ranked
from reanalogy.induction.verifying import Evidence, Survivor, survivors
from reanalogy.models.backbones import read_backbone
from reanalogy.models.beam_search import BeamSearch
from reanalogy.models.shipped import FOLDER
from reanalogy.scoring import make_episodes, template
from reanalogy.scoring.metrics import read_rule, score_rule
from reanalogy.terminal import progress, table

N_FACTS = (2, 5, 12)


def likeliest(found: list[Survivor], tightness: float = 0) -> Rule | None:
    return next(iter(beliefs(found, tightness)), None)


def choices(sets: list[Evidence]) -> dict[str, list[Rule | None]]:
    backbone = read_backbone(FOLDER).eval()
    greedy = BeamSearch(backbone, width=1).propose(
        [evidence.prompt for evidence in sets], [None] * len(sets)
    )
    unpruned, pruned = (
        survivors(BeamSearch(backbone), "python", sets, prune=p) for p in (False, True)
    )
    proposed = [[s for s in found if s.proposed] for found in pruned]
    return {
        "template, with no model": [Rule(template(evidence.facts)) for evidence in sets],
        "the model's greedy rule": [read_rule(next(iter(g), None), "python") for g in greedy],
        "+ a beam, verified": [likeliest([s for s in found if s.proposed]) for found in unpruned],
        "+ pruning": list(map(likeliest, proposed)),
        "+ tightness": [next(iter(beliefs(found)), None) for found in proposed],
        "+ template as a candidate": [next(iter(beliefs(found)), None) for found in pruned],
        "+ agreement": [
            next(iter(ranked(beliefs(found), evidence.facts)), None)
            for found, evidence in zip(pruned, sets, strict=True)
        ],
    }


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--split", default="val")
    parser.add_argument("--rules", type=int, default=150)
    args = parser.parse_args()
    patterns = load_corpus("pypi").split(args.split)
    episodes = make_episodes(patterns, "python", n_rules=args.rules, seed=0)
    scores = defaultdict(lambda: defaultdict(list))
    with progress("Inferring", len(N_FACTS) * len(episodes), "prompts") as bar:
        for n in N_FACTS:
            for start in range(0, len(episodes), 50):
                batch = episodes[start : start + 50]
                for name, rules in choices([Evidence(e.facts[:n]) for e in batch]).items():
                    judged = (score_rule(r, e, ()) for r, e in zip(rules, batch, strict=True))
                    scores[name][n] += [found["rule_score"] for found in judged]
                bar.update(len(batch))
    rows = [[name, *(f"{fmean(by[n]):.3f}" for n in N_FACTS)] for name, by in scores.items()]
    print(table([["rule_score", *(f"{n} facts" for n in N_FACTS)], *rows]))


if __name__ == "__main__":
    main()
