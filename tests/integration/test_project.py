"""The project's shape: lazy imports, and what the wheel holds."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGES = {"reanalogy": "reanalogy", "models": "reanalogy/models", "conf": "reanalogy/conf"}


def test_commands_that_need_no_model_import_no_torch():
    code = """if True:
        import sys, reanalogy.cli.corpus, reanalogy.cli.mine, reanalogy.cli.sample
        import reanalogy.cli.train, reanalogy.cli.evaluate, reanalogy.cli.infer
        import reanalogy.evaluation.suites
        sys.exit("torch" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_wheel_holds_every_source_file_and_nothing_generic(tmp_path):
    expected = set()
    for folder, installed_as in PACKAGES.items():
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pyc*"))
        files = (path for path in (tmp_path / folder).rglob("*") if path.is_file())
        expected |= {f"{installed_as}/{path.relative_to(tmp_path / folder)}" for path in files}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation"]
    subprocess.run(build, cwd=tmp_path, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
