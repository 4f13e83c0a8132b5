import pytest


@pytest.fixture(autouse=True)
def quick_evaluations(no_figures):
    """These tests evaluate only to see that a checkpoint works."""
