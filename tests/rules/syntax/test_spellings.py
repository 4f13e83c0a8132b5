import pytest

from reanalogy import Rule


@pytest.mark.parametrize(
    "spellings",
    [
        [r"^\d+$", r"(\d+)", "[0-9]+?", r"\d\d*", r"(?P<n>[\d]{1,})\Z", r"(?x) \d + # digits"],
        ["a|b|cd", "cd|[ba]", "(?:^b|(a|cd))$"],
        ["(ab)?", "ab|", "(?:|ab){1}"],
        ["(?i)ab", "[aA][Bb]"],
        [r"(a)(b)\2", r"a(?P<x>b)(?P=x)"],
    ],
)
def test_spellings_share_a_normal_form(spellings):
    assert len({Rule(pattern).normal_form for pattern in spellings}) == 1


def test_normal_forms_stay_as_they_are():
    """Splits are hashes of these."""
    assert Rule(r"^(x|y)-\d\d?(ab)*$").normal_form == r"[x-y]\x2d[0-9]{1,2}(?:ab){0,}"
    assert Rule("[α-ω]+").normal_form == r"[\U000003b1-\U000003c9]{1,}"
    assert Rule("b&~a", "brics").normal_form == "(?:(?:~(?:a))&b)"


def test_the_plain_spelling():
    assert Rule(r"^(?P<id>[0-9][0-9]*?)\-x\b$").plain_spelling == r"\d+-x"
    assert Rule("a|[_a-zA-Z0-9.]").plain_spelling == r"(a|[\w.])"
    assert Rule(r"(a)\1").plain_spelling is None
