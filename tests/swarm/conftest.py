import pytest
from toy import Toy

from ouroswarm.workspace import sweep


@pytest.fixture
def toy(tmp_path):
    made = Toy(tmp_path)
    yield made
    for process in made.started:
        process.kill()
        process.wait()
    sweep(made.state / "jobs")
