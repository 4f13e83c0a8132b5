"""Which ReAnalogy made a run."""

import json
import subprocess
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path


@cache
def provenance() -> dict[str, str | None]:
    """Return our version and commit. The commit is known in a checkout, and after a git install."""
    package, checkout = metadata.distribution("reanalogy"), Path(__file__).parents[2]
    source = json.loads(package.read_text("direct_url.json") or "{}")
    commit = source.get("vcs_info", {}).get("commit_id")
    if (checkout / ".git").exists():
        describe = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        with suppress(OSError, subprocess.CalledProcessError):
            found = subprocess.run(describe, cwd=checkout, capture_output=True, check=True)
            commit = found.stdout.decode().strip()
    return {"version": package.version, "commit": commit}
