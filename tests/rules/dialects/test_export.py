"""Patterns written for other engines. tests/integration/ runs them in those engines."""

import re

import pytest

from reanalogy.rules.dialects.export import to_syntax


@pytest.mark.parametrize("syntax", ["javascript", "pcre"])
def test_everyday_patterns_stay_as_they_are(syntax):
    for pattern in (r"\d{4}-\d+\.\w*", r"[^\s,]+ .?\S", r"(?:ab|c)+[0-9]"):
        assert to_syntax(pattern, syntax, anchored=False, texts=["a 1"]) == pattern


def test_a_class_takes_the_rest_of_a_script_that_was_seen():
    pattern = to_syntax(r"[^\W\d_]+", "javascript", anchored=False, texts=["é", "д"])
    assert re.fullmatch(pattern, "ŁÅßЖё")
    assert not re.search(pattern, "×1_")


@pytest.mark.parametrize("pattern", [r"(a)\1", "(?>a)", r"a\b"])
def test_what_infer_never_writes_is_not_misprinted(pattern):
    with pytest.raises(TypeError, match="an inferred rule has no"):
        to_syntax(pattern, "javascript", anchored=False, texts=[])


def test_anchors_enclose_alternatives():
    assert to_syntax("(a|b)", "python", anchored=True, texts=[]) == r"\A(a|b)\Z"
    assert to_syntax("(a|b)", "javascript", anchored=True, texts=[]) == "^(?:a|b)$"
    assert to_syntax("(a|b)", "pcre", anchored=True, texts=[]) == r"\A(?:a|b)\z"
