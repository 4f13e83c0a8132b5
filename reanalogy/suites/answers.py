"""Finding the final answer in a reply, for every suite."""

import re

_REASONING_STARTS = re.compile(
    r"\s*(<(think|thinking|reasoning)>|\[THINK\]|<\|channel\|>analysis)", re.IGNORECASE
)
_REASONING_ENDS = re.compile(
    r"</(?:think|thinking|reasoning)>|\[/THINK\]|<\|channel\|>final<\|message\|>", re.IGNORECASE
)


def split_reasoning(reply: str) -> tuple[str, str]:
    """The reasoning, and what follows it. A chat template may have opened the block."""
    text = _REASONING_ENDS.split(reply)[-1]
    text = "" if _REASONING_STARTS.match(text) else text
    return reply[: len(reply) - len(text)], text
