"""Settings, presets and formats. Scripts that print the documented formats play the vendors."""

import json
import runpy

import pytest
from toy import SOURCES

from ouroswarm import SwarmError, agents, config

LEAST = {"test": "t", "worker": "w"}
PRICES = {"input": 2, "cached_input": 1, "output": 10}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"wokers": 2}, "wokers: no such setting; did you mean 'workers'"),
        ({"workers": 0}, "workers: "),
        ({"workers": True}, "workers: "),
        ({"test": " "}, "test: "),
        ({"protected": "tests/"}, "protected: "),
        ({"worker_seconds": float("nan")}, "worker_seconds: "),
        ({"budget": 5}, "worker_dollars: "),
        ({"preset": "codex"}, "prices: "),
        ({"sandbox": "container"}, "container: "),
        ({"sandbox": "none", "cache": ["build/"]}, "cache: "),
        ({"team": {"roles": ["poet"]}}, "team: roles: .*poet"),
        ({"variants": {"x": {"test": "t"}}}, "variants.x.test: "),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(SwarmError, match="swarm.toml: " + message):
        config.parse(LEAST | settings)


def heard(preset, *records):
    meter = agents.Meter(config.parse(LEAST | {"preset": preset, "prices": PRICES}))
    for byte in "\n".join(map(json.dumps, records)).encode():
        meter.hear(bytes([byte]))
    meter.finish()
    return meter.dollars, meter.limit, meter.outage


def test_claude_code_results():
    result = {"subtype": "success", "is_error": False, "result": "said", "total_cost_usd": 0.5}
    assert heard("claude-code", result) == (0.5, "", "")
    assert heard("claude-code", result | {"is_error": True}) == (0.5, "", "said")
    assert heard("claude-code", result | {"subtype": "error_during_execution"})[2]
    assert heard("claude-code", result | {"subtype": "error_max_turns"})[1:] == ("time", "")
    assert heard("claude-code", result | {"subtype": "error_max_budget_usd"})[1:] == ("money", "")
    assert heard("claude-code", result | {"total_cost_usd": -1})[0] is None
    assert heard("claude-code", [])[2] == "the agent printed no result"


def test_codex_events():
    usage = {"input_tokens": 3e6, "cached_input_tokens": 1e6, "output_tokens": 1e5}
    turn = {"type": "turn.completed", "usage": usage | {"reasoning_output_tokens": 5e4}}
    assert heard("codex", {"type": "error", "message": "retrying"}, 7, turn, turn) == (12, "", "")
    assert "down" in heard("codex", {"type": "turn.failed", "error": {"message": "down"}})[2]


def test_the_options_of_the_claude_code_preset(toy):
    script = 'echo "$@" >options && touch "${CLAUDE_CODE_TMPDIR:?}/x" && echo ok >src/a; '
    script += 'echo \'{"subtype": "success"}\''
    toy.make({"a": "bad"}, files={"agent.sh": script})
    toy.configure("sh agent.sh", preset="claude-code", model="m", worker_dollars=2)
    toy.run()
    assert toy.show("options") == (
        "-p --output-format json --model m --effort medium --max-turns 200 --max-budget-usd 2.0"
        " --permission-mode dontAsk --allowedTools Bash,Edit,Glob,Grep,Read,Write"
    )


def test_the_codex_preset_is_priced_and_capped(toy):
    turn = json.dumps({"type": "turn.completed", "usage": {"output_tokens": 300_000}})
    script = f"echo \"$@\"; echo '{turn}'; sleep 900"
    settings = {"preset": "codex", "prices": PRICES, "worker_dollars": 2, "budget": 4}
    toy.make({"a": "bad"}, "sh agent.sh", {"agent.sh": script}, **settings).run(status=1)
    assert toy.states() == ["out of money"] and toy.ledger().fact("spent") == 3
    log = (toy.state / "logs/1.log").read_text()
    assert log.startswith("exec --json --sandbox danger-full-access -\n")


def test_unconfined_codex_keeps_its_own_sandbox_and_may_write_our_folders():
    settings = config.parse({"test": "t", "preset": "codex", "prices": PRICES, "sandbox": "none"})
    assert agents.command(settings, "high") == (
        'codex exec --json --sandbox workspace-write --add-dir "$SWARM_SCRATCH"'
        ' --add-dir "$PWD/.git" -'
    )


def test_the_ourolab_preset(toy):
    """The compiler is GCC with a flag that is wrong for one of two programs."""
    toy.write({"cc": 'exec gcc -DVALUE=1 "$@"', "tests/b.c": "int main(void) { return 0; }"})
    toy.write({"tests/a+.c": "#if VALUE\n#error no\n#endif\nint main(void) { return 0; }"})
    test = 'python3 "$SWARM_TOOLS/run_ourolab.py" python3 -m ourolab test tests --levels 0'
    test += ' --cc "sh $PWD/cc"'
    worker = f"sed -i s/=1/=0/ cc; {test} && grep -o '<testcase' $SWARM_JUNIT | wc -l >count"
    toy.configure(worker, test=test, test_env=["PYTHONPATH"])
    toy.commit()
    assert "2 tests pass" in toy.run()
    assert toy.query("SELECT targets FROM attempts") == ['["tests::tests/a+.c -O0"]']
    assert toy.show("count") == "1"


def test_the_demo_can_still_plant_its_faults():
    demo = runpy.run_path(str(SOURCES.parent / "tools/swarm_demo.py"))
    for right, wrong in demo["FAULTS"].values():
        assert demo["holders"](SOURCES.parent, right) and not demo["holders"](SOURCES.parent, wrong)
