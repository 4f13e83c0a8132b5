import random
import re
from itertools import islice
from types import SimpleNamespace

import pytest
from torch.utils.data import DataLoader

from reanalogy.data import FactStream, Layout, decode, stream
from reanalogy.data.blocks import BlockKey, BlockPlan, Row
from reanalogy.data.vocabulary import CONTEXT, PAD, RULE
from reanalogy.errors import UserError
from reanalogy.utils.seeds import stable_seed


def steps(patterns, n, *, world_size=1, accumulation=1, batch_tokens=1024, **options):
    """The sorted rows of each of `n` steps, put back together from all their micro-batches."""
    rows = [[] for _ in range(n)]
    for rank in range(world_size):
        share = FactStream(
            patterns,
            batch_tokens=batch_tokens,
            rank=rank,
            world_size=world_size,
            accumulation=accumulation,
            **options,
        )
        loader = DataLoader(share, batch_size=None)
        for index, batch in enumerate(islice(loader, n * accumulation)):
            tokens = [row for shard in batch.shards() for row in shard.tolist()]
            real = zip(tokens, batch.rules, strict=True)
            rows[index // accumulation] += [row for row, rule in real if rule]
    return [sorted(step) for step in rows]


@pytest.mark.parametrize(
    "sharing",
    [{"world_size": 2}, {"accumulation": 3}, {"world_size": 2, "accumulation": 9}],
    ids=str,
)
@pytest.mark.parametrize("tokens", [1024, 3200], ids=["one shard", "three"])
def test_sharing_out_the_work_leaves_the_batches_alone(patterns, small_blocks, sharing, tokens):
    options = {"batch_tokens": tokens}
    assert steps(patterns, 2, **sharing, **options) == steps(patterns, 2, **options)


def test_a_stream_of_large_steps_starts_anywhere_and_never_repeats_a_row():
    options = {"patterns": [r"\w{9,30}", r"\w{40,60}"], "batch_tokens": 8192}
    straight = steps(n=58, **options)  # step 48 is the first of a lane's second block
    assert steps(n=2, first_step=47, **options) == straight[47:49]
    rows = [tuple(row) for step in straight for row in step]
    assert len(set(rows)) == len(rows)


@pytest.fixture
def drawn(monkeypatch):
    """Every sequence that this process has made."""
    made, make = [], Layout.sequence
    monkeypatch.setattr(Layout, "sequence", lambda *given: made.append(make(*given)) or made[-1])
    return made


def test_a_rank_of_many_draws_no_more_than_a_lone_rank(patterns, drawn):
    next(iter(FactStream(patterns, batch_tokens=16384)))
    alone = len(drawn)
    batch = next(iter(FactStream(patterns, batch_tokens=64 * 16384, world_size=64, rank=40)))
    assert len(drawn) - alone < 1.1 * alone
    assert batch.step_positions == pytest.approx(64 * batch.tokens[:, 1:].numel(), rel=0.05)


def test_a_large_step_mixes_widths_with_little_padding():
    stream = FactStream([r"\w{1,4}", r"\w{9,30}", r"\w{40,60}"], batch_tokens=65536, first_step=7)
    batch = next(iter(stream))
    shards = [tokens[:, 1:] for tokens in batch.shards()]
    assert len({tokens.shape[1] for tokens in shards}) > 2
    assert sum(tokens.numel() for tokens in shards) == batch.step_positions <= 65536
    real = sum((tokens != PAD).sum().item() for tokens in shards)
    assert real == (batch.tokens[:, 1:] != PAD).sum() == batch.step_targets
    assert real > 0.9 * batch.step_positions


@pytest.mark.parametrize("seed", range(4))
def test_a_large_step_has_no_shard_of_one_row(seed):
    """273 of these rows fill a shard, and the first block's 1,639 leave one over."""
    block = BlockPlan(["x"], 8192, seed).draw(BlockKey(0, 0, 0), lambda *_: Row(bytes(31), "x"))
    assert [len(shard.rows) for shard in block] == [273] * 6


def test_all_micro_batches_of_a_step_have_one_estimate(patterns):
    """The middle one has rows of both shards, and so could have counted them."""
    ranks = [FactStream(patterns, batch_tokens=32768, rank=n, world_size=3) for n in range(3)]
    assert len({next(iter(rank)).step_targets for rank in ranks}) == 1


def test_workers_do_not_repeat_each_other(patterns, drawn, monkeypatch):
    def cost(workers):
        drawn.clear()
        for me in range(workers):
            info = SimpleNamespace(id=me, num_workers=workers)
            monkeypatch.setattr(stream, "get_worker_info", lambda info=info: info)
            mine = FactStream(patterns, batch_tokens=32768, accumulation=2)
            list(islice(mine, 4 // min(workers, 4)))
        return len(drawn)

    assert cost(5) < 1.2 * cost(1)  # the fifth would overlap with all the others, so it rests


@pytest.mark.parametrize("accumulation", [1, 3])
def test_one_rank_counts_a_sharded_step_exactly(patterns, accumulation):
    parts = FactStream(patterns, batch_tokens=32768, accumulation=accumulation)
    parts = list(islice(parts, accumulation))
    real = sum((part.tokens[:, 1:] != PAD).sum().item() for part in parts)
    positions = sum(tokens[:, 1:].numel() for part in parts for tokens in part.shards())
    assert {(part.step_targets, part.step_positions) for part in parts} == {(real, positions)}


def test_a_change_of_batches_raises_the_version(patterns):
    """Checkpoints record it, so that a resumed run can tell."""
    small = [{}, {"patterns": ["[a-z]+&~(.*e.*)"], "dialect": "brics"}]
    batches = [steps(**{"patterns": patterns, "n": 9} | each) for each in small]
    assert stable_seed(str(batches)) == 2190449093231579228  # as in version 2
    large = steps([rf"{n}\d+" for n in range(600)], 1, batch_tokens=32768)
    assert (stream.STREAM_VERSION, stable_seed(str(large))) == (3, 3041028355563478105)


def test_the_step_and_the_seed_decide_a_batch(patterns, small_blocks):
    straight = steps(patterns, 100)
    assert steps(patterns, 3, first_step=97) == straight[97:]
    assert steps(patterns, 1, seed=1) != straight[:1]
    assert len({str(step) for step in straight}) == 100


@pytest.mark.parametrize("sampler", ["reanalogy", "exrex"])
def test_rows_hold_distinct_true_facts(small_blocks, sampler):
    patterns = [r"é\w+", r"\s.?x\b.", "[α-ω]{28,36}"]
    (batch,) = islice(
        FactStream(patterns, Layout(n_facts=(3, 3)), sampler=sampler, batch_tokens=1024), 1
    )
    for row, true_rule in zip(batch.tokens, batch.rules, strict=True):
        facts, rule = decode(row)
        assert rule == true_rule
        assert len(set(facts)) == 3
        assert all(re.fullmatch(rule, fact) and len(fact.encode()) <= 64 for fact in facts)


def test_exrex_is_seeded_and_leaves_the_global_generator_alone(patterns, small_blocks):
    before = random.getstate()
    assert steps(patterns, 1, sampler="exrex") == steps(patterns, 1, sampler="exrex")
    assert random.getstate() == before


def test_gpt_and_regpt_have_as_many_slots(patterns, small_blocks):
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


def test_no_two_ranks_compile_the_same_rule(patterns, small_blocks):
    ranks = [FactStream(patterns, batch_tokens=4096, world_size=4, rank=n) for n in range(4)]
    met = [{rule for batch in islice(rank, 80) for rule in batch.rules} for rank in ranks]
    assert sorted(rule for rules in met for rule in rules) == sorted(patterns)


@pytest.mark.parametrize("layout", [Layout(rule_last=0.5), Layout(with_rule=False)])
def test_the_rule_mask_covers_the_rule_and_its_end_wherever_it_stands(patterns, layout):
    batch = next(iter(FactStream(patterns, layout, batch_tokens=2048)))
    masked = [
        bytes(row[mask].tolist()) for row, mask in zip(batch.tokens, batch.rule_mask(), strict=True)
    ]
    assert masked == [rule.encode() + b"\xfe" if layout.with_rule else b"" for rule in batch.rules]
