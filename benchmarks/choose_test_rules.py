"""Choose the rules of reanalogy_v1, and print their ids. The counts and the hash go to stderr.

    python benchmarks/choose_test_rules.py | diff - conf/benchmark/reanalogy_v1.txt

A normal form is left out if any of its spellings is close to a rule that `wild` trains on.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator

from reanalogy import Rule
from reanalogy.benchmark import episodes_sha256, rule_id
from reanalogy.corpus import load_corpus
from reanalogy.scoring import make_episodes


def wildcards(text: str) -> Iterator[tuple[str, str]]:
    """Yield the text around each character and each gap. Texts one edit apart share a pair."""
    for at in range(len(text) + 1):
        yield text[:at], text[at:]
        yield text[:at], text[at + 1 :]


def main() -> None:
    test, train = load_corpus("pypi").test, load_corpus("wild").train
    spellings, form_of = defaultdict(list), defaultdict(set)
    for rule in map(Rule, test):
        spellings[rule.normal_form].append(rule)
        for pair in wildcards(rule.pattern):
            form_of[pair].add(rule.normal_form)
    near = {form for text in train for pair in wildcards(text) for form in form_of.get(pair, ())}
    plain = {*train, *(Rule(pattern).plain_spelling for pattern in train)} - {None}
    alike = {f for f, rules in spellings.items() if any(r.plain_spelling in plain for r in rules)}
    left_out = near | alike
    chosen = [rules[0].pattern for form, rules in spellings.items() if form not in left_out]
    episodes = make_episodes(chosen, "python", n_rules=None, seed=0)
    print(*sorted(rule_id(episode.pattern) for episode in episodes), sep="\n")
    print(
        f"{len(test):,} test rules have {len(spellings):,} normal forms. {len(near):,} are one "
        f"edit from a training rule, {len(alike - near):,} more share a plain spelling with one, "
        f"and {len(chosen) - len(episodes):,} give too few facts. {len(episodes):,} are left.\n"
        f"sha256: {episodes_sha256(episodes)}",
        file=sys.stderr,
    )


if __name__ == "__main__":
    main()
