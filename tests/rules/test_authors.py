"""The authors' sampler keeps its quirks."""

import string

import pytest

from reanalogy.data import FactStream, decode
from reanalogy.errors import UserError
from reanalogy.rules import GaveUp
from reanalogy.rules.authors import AuthorsRule
from reanalogy.scoring import make_episodes


@pytest.mark.parametrize(
    ("pattern", "facts"),
    [
        ("xa*", {"x" + "a" * n for n in range(1, 6)}),
        ("xa?", {"xa", "xaa"}),
        ("xa{3,9}", {"xaaa", "xaaaa", "xaaaaa"}),
        ("a|bc|d{6}", {"bc"}),
        (r"^(?=ab)(?!c)(?<!d)e\b$", {"abe"}),
        (r"([ab])\1", {"aa", "bb"}),
        ("x[é-ë]", {"xé", "xê", "xë"}),
        ("x[^a]", {"x" + char for char in string.printable} - {"xa"}),
    ],
)
def test_what_it_draws(pattern, facts):
    assert set(AuthorsRule(pattern).sample(2000, seed=0)) == facts


@pytest.mark.parametrize("pattern", [r"\d{6}", "a", "a" * 65, "(?:" * 40 + ")*" * 40])
def test_what_it_cannot_draw(pattern):
    with pytest.raises(GaveUp):
        AuthorsRule(pattern).sample(1, seed=0)


def test_the_stream_and_the_episodes_take_it_by_name():
    pattern = r"(?=q)\d{2}"  # it has no match, so no other sampler writes a q
    batch = next(iter(FactStream([pattern], sampler="authors")))
    assert {fact[0] for fact in decode(batch.tokens[0].tolist())[0]} == {"q"}
    (episode,) = make_episodes([pattern], "python", n_rules=None, seed=0, sampler="authors")
    assert {fact[0] for fact in episode.facts + episode.unseen} == {"q"}
    with pytest.raises(UserError, match=r"data\.dialect=python"):
        make_episodes(["a+"], "brics", n_rules=1, seed=0, sampler="authors")
