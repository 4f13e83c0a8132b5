"""Removing the reasoning, Markdown and LaTeX from a reply."""

import re

MAX_CHARACTERS = 50_000  # of a reply's end, where its answer is
ARROW = r"[→⟶⇒⟹↦➔➜]|=>|::=|-->|-&gt;|\\(?:to|mapsto|implies|(?i:(?:long)?rightarrow))\b"

_THINKING = "(?:seed:)?think|thinking|thought|reasoning"
_REASONING_STARTS = re.compile(
    rf"^[ \t]*(?:<(?:{_THINKING})>|\[THINK\]|◁think▷|<\|channel\|>analysis|<\|channel>thought"
    r"|<\|(?:begin_of_thought|START_THINKING)\|>)",
    re.IGNORECASE | re.MULTILINE,
)
_REASONING_ENDS = re.compile(
    rf"</(?:{_THINKING})>|\[/THINK\]|◁/think▷|<\|channel\|>final<\|message\|>|<channel\|>"
    r"|<\|(?:end_of_thought|END_THINKING)\|>",
    re.IGNORECASE,
)

# Not NFKC, which would also turn ™ into letters.
_VARIANTS = {0xFF01 + at: 0x21 + at for at in range(94)}  # full-width
_VARIANTS |= str.maketrans("₀₁₂₃₄₅₆₇₈₉ϵ𝜖𝜀“”„‘’‐‑−", '0123456789εεε"""\'\'---')
_SYMBOLS = [
    (r"\r\n?|<br ?/?>|\\\\(?![a-z])|\\newline", "\n"),
    (ARROW, "->"),
    (r"\\(?:(?:var)?epsilon|lambda)(?![a-z])|λ", "ε"),
    (r"\\(?:mid|vert)\b|\\\|", "|"),
    (r"<answer>", "Answer: "),
    (r"~~[^~\n]{1,300}~~|<\|\w{1,30}\|>|<turn\|>|</answer>", ""),  # struck out, or a marker
    (r"<(b|i|u|em|strong|code)>([^<\n]{0,300})</\1>", r"\2"),
    (r"\\begin\{\w+\*?\}(?:\{[lcr| ]+\})?|\\end\{\w+\*?\}|\\(?:left|right|displaystyle)\b", ""),
]
_DECORATIONS = [
    (r"\\q?quad\b|\\[,;:! ]|&", " "),
    (r"\\[][()]|\\(?=[_*#])|\$|\*\*|(?<!`)``?(?!`)", ""),
    (r"[^\S\n]+", " "),
    (r"^ ?(?:> ?){0,4}(?:#{1,6} (?!.{0,200}->))?| $", ""),
    (r"^[*•] ", "- "),
    (r"```[\w+-]{1,20}$", "```"),
    (r"(?<![^\s\"'(])(\*|__?)(?=\S)([^*_\n]{1,200})(?<=\S)\1(?!\w)", r"\2"),
]
_BRACES = re.compile(r"\\[{}]|(?:\\(?:color\{\w{1,20}\}|[A-Za-z]{1,20}) ?|[_^])?\{|\}")
_SUBSCRIPT = re.compile("[₀-₉]+")
_TABLE_ROW = re.compile(r"\|(.*)\|")


def split_reasoning(reply: str) -> tuple[str, str]:
    """Return the reasoning and the text after it. A chat template may have opened the block."""
    text = _REASONING_ENDS.split(reply)[-1]
    if _REASONING_STARTS.search(text):  # it never ended
        text = ""
    return reply[: len(reply) - len(text)], text


def plain(reply: str, *, boxes: bool = False) -> str:
    """Return plain text, with every arrow as ->. With `boxes`, `\\boxed{x}` becomes `⟦x⟧`."""
    text = _SUBSCRIPT.sub(r"_\g<0>", reply[-MAX_CHARACTERS:])
    text = _substitute(text.translate(_VARIANTS), _SYMBOLS)
    return _without_tables(_substitute(_without_commands(text, boxes), _DECORATIONS))


def _substitute(text: str, table: list[tuple[str, str]]) -> str:
    for pattern, replacement in table:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text


def _without_commands(text: str, boxes: bool) -> str:
    """Turn `\\text{a}` into `a`, and `\\{` into a brace. Other braces stay: they may be JSON."""
    closers: list[str] = []

    def replacement(brace: re.Match[str]) -> str:
        if brace[0] in (r"\{", r"\}"):
            return brace[0][1]
        if brace[0] == "}":
            return closers.pop() if closers else "}"
        opener, closer = "", ""
        if brace[0] == "{":
            opener, closer = "{}"
        elif boxes and brace[0].startswith((r"\boxed", r"\fbox")):
            opener, closer = "⟦⟧"
        elif brace[0][0] in "_^":
            opener = brace[0][0]
        closers.append(closer)
        return opener

    return _BRACES.sub(replacement, text)


def _without_tables(text: str) -> str:
    """Join each row's cells with colons. A leading number gets its heading: "Group 3: ..."."""
    lines: list[str] = []
    heading = ""
    for line in text.split("\n"):
        row = _TABLE_ROW.fullmatch(line)
        if not row:
            lines.append(line)
            heading = ""
        elif not row[1].strip("-:| ") and lines:
            heading = lines.pop().partition(":")[0] + " "
        else:
            cells = [cell.strip() for cell in row[1].split("|")]
            lines.append((heading if cells[0].isdecimal() else "") + ": ".join(cells))
    return "\n".join(lines)
