"""No command replaces or deletes a file that isn't its own."""

import shutil
from pathlib import Path

import pytest

from reanalogy.cli.main import main
from reanalogy.errors import UserError
from reanalogy.utils import outputs
from reanalogy.utils.outputs import LEDGER, write_files

STORED = str(Path(__file__).parents[1] / "release/v1/sweep")


def contents(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def put(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine")


def test_our_own_files_are_replaced_and_stale_ones_go(tmp_path):
    write_files(tmp_path, {"a": b"1", "old/b": b"2", "edited": b"3"})
    put(tmp_path, "edited", "old/mine")
    write_files(tmp_path, {"a": b"4"})
    assert contents(tmp_path) == {"a": b"4", "edited": b"mine", "old/mine": b"mine"}
    with pytest.raises(UserError, match="edited was edited"):
        write_files(tmp_path, {"a": b"5", "edited": b"3"})
    assert (tmp_path / "a").read_bytes() == b"4"


def test_a_ledger_reaches_nothing_outside_its_folder(tmp_path):
    write_files(tmp_path / "out", {"../outside": b"1"})
    write_files(tmp_path / "out", {"a": b"2"})
    assert (tmp_path / "outside").exists()


def test_an_evaluation_shares_a_folder_with_the_users_files(tmp_path, patterns, refused):
    (tmp_path / "rules.txt").write_text("\n".join(patterns))
    paper, mine = (
        tmp_path / "paper",
        ["partial/a.tex", "tables/b.tex", "figures/c.pdf", ".d.original.tmp"],
    )
    put(paper, *mine, "tables/fact_score.tex")
    command = ["evaluate", "methods=template", "data=file", f"data.path={tmp_path}/rules.txt"]
    command += ["n_rules=2", "logger=none", f"run_dir={paper}"]
    assert "tables/fact_score.tex" in refused(main, command)
    (paper / "tables/fact_score.tex").rename(paper / "tables/moved.tex")
    main(command)
    main(command)
    assert {(paper / name).read_text() for name in [*mine, "tables/moved.tex"]} == {"mine"}
    assert [path.name for path in (paper / "partial").iterdir()] == ["a.tex"]


@pytest.mark.parametrize("name", ["tables/fact_score.md", "results.csv", "report.html", "run.json"])
def test_a_report_replaces_nothing(tmp_path, refused, name):
    put(tmp_path, name)
    assert name in refused(main, ["report", STORED, "-o", str(tmp_path)])
    assert contents(tmp_path) == {name: b"mine"}


def test_a_killed_report_can_run_again(tmp_path, monkeypatch):
    def killed(path, content, write=outputs.write_bytes):
        if path.suffix == ".tex":
            raise MemoryError
        write(path, content)

    main(["report", STORED, "-o", str(tmp_path / "whole")])
    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(outputs, "write_bytes", killed)
        main(["report", STORED, "-o", str(tmp_path / "killed")])
    assert (tmp_path / "killed" / LEDGER).exists()
    main(["report", STORED, "-o", str(tmp_path / "killed")])
    assert contents(tmp_path / "killed") == contents(tmp_path / "whole")


def test_a_report_never_replaces_its_input(tmp_path, refused):
    folder = str(shutil.copytree(STORED, tmp_path / "sweep"))
    assert "already holds" in refused(main, ["report", folder, "-o", folder])
