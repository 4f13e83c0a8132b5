import hydra
import pytest
from omegaconf import OmegaConf

from reanalogy.evaluation.settings import EvaluateSettings


@pytest.fixture(scope="session")
def settings():
    """Returns the default settings with changes, far faster than the command line does."""
    with hydra.initialize_config_module("reanalogy.conf", version_base="1.3"):
        defaults = OmegaConf.to_container(hydra.compose("evaluate"), resolve=True)
    return lambda **changes: EvaluateSettings.parse(defaults | changes)
