"""A seed gives the same facts in any process, whatever was drawn before."""

import json
import os
import subprocess
import sys

from brics_patterns import RARELY_MATCHED, generated

from reanalogy import Rule
from reanalogy.rules.dfa import DfaRule


def test_a_seed_gives_the_same_facts_in_any_process_and_after_any_history():
    patterns = [r"\w+@(a|b)+", r"(?=.*cat)(?=.*dog).*", r"(?!.*(.).*\1)[a-z]{20}"]
    code = f"from reanalogy import Rule; print([Rule(p).sample(4, seed=1) for p in {patterns}])"
    used = [Rule(pattern) for pattern in patterns]
    for rule in used:
        rule.sample(9, seed=2)
    for hash_seed in "12":
        env = os.environ | {"PYTHONHASHSEED": hash_seed}
        printed = subprocess.check_output([sys.executable, "-c", code], env=env, text=True)
        assert printed.strip() == str([rule.sample(4, seed=1) for rule in used])


def test_draws_depend_on_neither_earlier_draws_nor_the_process():
    patterns = RARELY_MATCHED + [f"(x|{pattern})&~(a*)" for pattern in generated(40)]
    code = """if True:
        import json, sys
        from reanalogy.rules.syntax import charclass
        from reanalogy.rules.dfa import DfaRule
        charclass.char_class.cache_clear()  # as after a large corpus
        print(json.dumps({p: DfaRule(p, "brics").sample(6, 1) for p in reversed(sys.argv[1:])}))"""
    expected = {}
    for pattern in patterns:
        rule = DfaRule(pattern, "brics")
        rule.sample(20, seed=0)
        expected[pattern] = rule.sample(6, seed=1)
    for hash_seed, allocator in [("1", "pymalloc"), ("2", "malloc")]:  # which moves every address
        env = os.environ | {"PYTHONHASHSEED": hash_seed, "PYTHONMALLOC": allocator}
        output = subprocess.check_output([sys.executable, "-c", code, *patterns], env=env)
        assert json.loads(output) == expected
