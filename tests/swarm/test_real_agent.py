"""mini-swe-agent, from PyPI, with a scripted model and no network but loopback."""

import sys
from pathlib import Path

import pytest
from toy import OUROSWARM, SOURCES, installed

VERSION = "2.4.6"


@pytest.fixture
def mini():
    install = ["bin/pip", "install", "--quiet", "--no-compile", f"mini-swe-agent=={VERSION}"]
    environment = [sys.executable, "-m", "venv", "--clear", "."]
    return installed(f"mini-swe-agent-{VERSION}", environment, install) / "bin/mini"


def test_a_real_agent_mends_a_test(toy, mini):
    worker = f"""{mini} --yolo --exit-immediately --model hosted_vllm/scripted --task "$prompt" \
        --config mini.yaml --config model.model_kwargs.api_base=http://127.0.0.1:8123/v1"""
    variables = {
        "MSWEA_CONFIGURED": "true",
        "MSWEA_COST_TRACKING": "ignore_errors",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    }
    settings = {"variables": variables, "worker_network": True, "launch_failures": 1}
    toy.make({"a": "the sum is wrong"}, worker, **settings)
    namespace = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
    empty = ["env", "-i", "PATH=/usr/bin:/bin", f"PYTHONPATH={SOURCES}"]
    server = [sys.executable, str(Path(__file__).with_name("model_server.py"))]
    output = toy.run(command=[*namespace, *empty, *server, *OUROSWARM])
    assert toy.states() == ["merged"] and toy.show("src/a") == "ok"
    assert output.count('"POST /v1/chat/completions HTTP/1.1" 200') == 3
