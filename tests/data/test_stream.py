import random
import re
from itertools import islice
from pathlib import Path

import pytest
from torch.utils.data import DataLoader

from reanalogy.data import FactStream, Layout, decode
from reanalogy.data.vocabulary import CONTEXT, PAD, RULE
from reanalogy.errors import UserError


def steps(patterns, n, *, workers=0, world_size=1, accumulation=1, **options):
    """The sorted rows of each of `n` steps, put back together from all their parts."""
    rows = [[] for _ in range(n)]
    for rank in range(world_size):
        stream = FactStream(
            patterns,
            batch_tokens=1024,
            rank=rank,
            world_size=world_size,
            accumulation=accumulation,
            **options,
        )
        loader = DataLoader(stream, batch_size=None, num_workers=workers)
        for index, batch in enumerate(islice(loader, n * accumulation)):
            real = zip(batch.tokens.tolist(), batch.rules, strict=True)
            rows[index // accumulation] += [row for row, rule in real if rule]
    return [sorted(step) for step in rows]


@pytest.mark.parametrize(
    "sharing",
    [{"workers": 2}, {"world_size": 2}, {"accumulation": 3}, {"world_size": 2, "accumulation": 9}],
    ids=str,
)
def test_sharing_out_the_work_leaves_the_batches_alone(patterns, sharing):
    assert steps(patterns, 3, **sharing) == steps(patterns, 3)


def test_the_step_and_the_seed_decide_a_batch(patterns):
    straight = steps(patterns, 400)
    assert steps(patterns, 3, first_step=397) == straight[397:]
    assert steps(patterns, 1, seed=1) != straight[:1]
    assert len({str(step) for step in straight}) == 400


@pytest.mark.parametrize("sampler", ["reanalogy", "exrex"])
def test_rows_hold_distinct_true_facts(sampler):
    patterns = [r"é\w+", r"\s.?x\b.", "[α-ω]{28,36}"]
    (batch,) = islice(
        FactStream(patterns, Layout(n_facts=(3, 3)), sampler=sampler, batch_tokens=1024), 1
    )
    for row, true_rule in zip(batch.tokens, batch.rules, strict=True):
        facts, rule = decode(row)
        assert rule == true_rule
        assert len(set(facts)) == 3
        assert all(re.fullmatch(rule, fact) and len(fact.encode()) <= 64 for fact in facts)


def test_exrex_is_seeded_and_leaves_the_global_generator_alone(patterns):
    before = random.getstate()
    assert steps(patterns, 1, sampler="exrex") == steps(patterns, 1, sampler="exrex")
    assert random.getstate() == before


def test_gpt_and_regpt_have_as_many_slots(patterns):
    (gpt,) = islice(FactStream(patterns, Layout(with_rule=False, n_facts=(4, 4))), 1)
    assert RULE not in gpt.tokens
    assert {len(decode(row)[0]) for row in gpt.tokens} == {5}
    for rule_last in (0, 1):
        (regpt,) = islice(FactStream(patterns, Layout(True, (4, 4), rule_last)), 1)
        before_rule = {len(decode(row[: row.index(RULE)])[0]) for row in regpt.tokens.tolist()}
        assert before_rule == ({4} if rule_last else {0, 1, 2, 3})


def test_little_is_padding_and_shapes_are_few(patterns):
    varied = [*patterns[:40], *(rf".{{{n}}}\w*" for n in range(0, 64, 4))]
    batches = list(islice(FactStream(varied, batch_tokens=2048), 200))
    real = sum((batch.tokens[:, 1:] != PAD).sum().item() for batch in batches)
    assert real == sum(batch.step_targets for batch in batches)
    assert real / sum(batch.tokens[:, 1:].numel() for batch in batches) > 0.9
    assert all(b.step_positions <= 2048 and b.tokens.shape[1] <= CONTEXT for b in batches)
    assert len({batch.tokens.shape[1] for batch in batches}) < 100


def test_rules_that_cannot_fill_a_sequence_are_an_error():
    with pytest.raises(UserError, match="too few"):
        next(iter(FactStream(["a"])))


def test_the_example_in_the_docs(capsys):
    page = (Path(__file__).parents[2] / "docs/stream.md").read_text()
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert "1.0" in capsys.readouterr().out
