"""A suite's items without a model's replies: the dry run, and the export."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from reanalogy.suites.suite import Item
from reanalogy.terminal import table, visible

FORMAT_VERSION = 1  # of exported items


def dry_run(items: Sequence[Item], is_cached: Callable[[str], object]) -> str:
    """A prompt of each task and setting, and the calls that a run would make."""
    later = [then for item in items if item.follow_ups for then in item.follow_ups(item.oracle)]
    groups: dict[tuple[str, str], list[str]] = {}
    for item in [*items, *later]:
        groups.setdefault((item.task, item.setting), []).append(item.prompt)
    blocks = [
        "\n".join(map(visible, [f"== {task}, {setting} ==", *prompts[0].split("\n")]))
        for (task, setting), prompts in groups.items()
    ]
    counts = [[*group, f"{len(prompts):,}"] for group, prompts in groups.items()]
    distinct = {prompt for prompts in groups.values() for prompt in prompts}
    cached = Counter(bool(is_cached(prompt)) for prompt in distinct)
    total = f"Calls to make: {cached[False]:,}. Already cached: {cached[True]:,}."
    if later:
        total += f" {len(later):,} items follow from replies, and are counted for the oracle's."
    return "\n\n".join([*blocks, table([["task", "setting", "items"], *counts]), total])


def exported(item: Item) -> dict[str, Any]:
    names = ("task", "setting", "id", "prompt", "oracle", "cluster", "details")
    return {name: getattr(item, name) for name in names} | {"format_version": FORMAT_VERSION}
