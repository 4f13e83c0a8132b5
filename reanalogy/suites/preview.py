"""`dry_run=true`: a suite's prompts, and what asking them would cost."""

from collections.abc import Callable, Mapping, Sequence
from random import Random
from statistics import fmean

from reanalogy.llms.protocol import estimate_tokens
from reanalogy.suites.asking import Asker
from reanalogy.suites.suite import Item
from reanalogy.utils.terminal import table, visible

_PROMPTS_COUNTED = 500  # to estimate the tokens of all


def dry_run(items: Sequence[Item], askers: Mapping[str, Asker]) -> str:
    """Show a prompt of each task and setting, and the calls and tokens that a run would take."""
    later = [then for item in items if item.follow_ups for then in item.follow_ups(item.oracle)]
    groups: dict[tuple[str, str], list[str]] = {}
    for item in [*items, *later]:
        groups.setdefault((item.task, item.setting), []).append(item.prompt)
    blocks = [
        "\n".join(map(visible, [f"== {task}, {setting} ==", *prompts[0].split("\n")]))
        for (task, setting), prompts in groups.items()
    ]
    counts = [[*group, f"{len(prompts):,}"] for group, prompts in groups.items()]
    distinct = list(dict.fromkeys(prompt for prompts in groups.values() for prompt in prompts))
    totals = [f"{visible(model)}: {_cost(distinct, asker)}" for model, asker in askers.items()]
    totals = totals or [_calls(distinct, 0, estimate_tokens)]
    if later:
        totals.append(
            f"{len(later):,} items follow from replies, and are counted for the oracle's."
        )
    return "\n\n".join([*blocks, table([["task", "setting", "items"], *counts]), "\n".join(totals)])


def _cost(prompts: Sequence[str], asker: Asker) -> str:
    new = list(filter(asker.is_pending, prompts))
    lengths = [reply.reply_tokens for reply in map(asker.cached, prompts) if reply]
    text = _calls(new, len(prompts) - len(new), asker.llm.count_prompt_tokens)
    text += f" Reply tokens: at most {len(new) * asker.llm.max_tokens:,}"
    if new and lengths:
        text += f", or about {len(new) * fmean(lengths):,.0f} if they are like the cached ones"
    return f"{text}."


def _calls(new: Sequence[str], n_cached: int, count: Callable[[str], int]) -> str:
    sample = Random(0).sample(new, min(len(new), _PROMPTS_COUNTED))
    tokens = len(new) * fmean(map(count, sample)) if new else 0
    return (
        f"Calls to make: {len(new):,}. Already cached: {n_cached:,}. "
        f"Prompt tokens: about {tokens:,.0f}."
    )
