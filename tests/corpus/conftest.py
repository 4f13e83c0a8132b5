import pytest


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """An empty cache for each test, and no folder of copies."""
    monkeypatch.setenv("REANALOGY_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("REANALOGY_DATA", raising=False)
    return tmp_path / "cache"


@pytest.fixture
def write(tmp_path):
    """Write a file, byte for byte, and return its path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
