"""The report's table of samples, in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from reanalogy.scoring import Grid, Results, sweep

HOSTILE = '<img src=x onerror="document.title=1"></script><script>document.title=2</script>'


@pytest.fixture(scope="module")
def samples(learner, episodes):
    hostile = learner(lambda facts, rng: (HOSTILE + "\n\u202e\ud800", HOSTILE), name=HOSTILE)
    grid = Grid(("direct", "iil"), top_k=(2, 6), n_facts=(2, 5))
    learners = [learner(name="regpt"), hostile, None]
    return [s for one in learners for s in sweep(one, episodes, grid, batch_size=16)]


@pytest.fixture(scope="module")
def opened(samples, tmp_path_factory):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    Results(samples).write(folder := tmp_path_factory.mktemp("report"))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(offline=True)
        yield page, (folder / "report.html").as_uri()


@pytest.fixture
def page(opened, samples):
    page, address = opened
    page.goto(address)
    expect(page.locator("#count")).to_have_text(f"1 to 50 of {len(samples)}")
    yield page
    assert page.page_errors() == []


def column(page, name):
    return page.locator(f"#sample-table .{name}").all_inner_texts()


def test_every_sample_can_be_reached(page, samples):
    expect(page.locator("#previous")).to_be_disabled()
    rules = column(page, "rule")
    while page.locator("#next").is_enabled():
        page.click("#next")
        rules += column(page, "rule")
    assert sorted(rules) == sorted(sample.rule for sample in samples)


def test_the_filters_combine(page, samples):
    wanted = [s for s in samples if s.model == "regpt"]
    page.select_option("#model", "regpt")
    expect(page.locator("#count")).to_contain_text(f"of {len(wanted)}")
    wanted = [s for s in wanted if s.miss_cause == "invalid rule"]
    page.select_option("#cause", "invalid rule")
    assert column(page, "inferred_rule") == ["("] * len(wanted)
    text = wanted[0].rule  # it is sought as text, and not as a regex
    page.fill("#text", text)
    assert 0 < len(column(page, "rule")) == sum(text in s.rule for s in wanted) < len(wanted)
    page.fill("#text", "no such text")
    expect(page.locator("#count")).to_have_text("No sample matches")


def test_hostile_text_stays_text(page):
    page.select_option("#model", HOSTILE)
    page.select_option("#method", "direct")
    assert set(column(page, "fact")) == {HOSTILE + r"\n\u{202e}\u{d800}"}
    assert page.title() == "ReAnalogy evaluation"
    assert page.locator("#sample-table :is(img, script)").count() == 0
