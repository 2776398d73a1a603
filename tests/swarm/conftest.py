import pytest
from toy import Toy, installed

from ouroswarm.workspace import sweep


@pytest.fixture
def jest():
    """A node_modules with Jest and jest-junit, from npm."""
    install = "npm install --prefix . --silent --ignore-scripts jest@29.7.0 jest-junit@16.0.0"
    return installed("jest-29.7.0", install.split()) / "node_modules"


@pytest.fixture
def toy(tmp_path):
    made = Toy(tmp_path)
    yield made
    for process in made.started:
        process.kill()
        process.wait()
    sweep(made.jobs)
