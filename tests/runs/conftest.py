import pytest


@pytest.fixture(autouse=True)
def quick_evaluations(no_figures, short_samples):
    """These tests validate and evaluate only to see that it works."""
