import pytest
from link.toolchains import TARGETS, Toolchain


@pytest.fixture(params=TARGETS)
def cross(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Toolchain(request.param)


@pytest.fixture
def gcc(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Toolchain("x86_64")
