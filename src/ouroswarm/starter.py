"""The swarm.toml that `ouroswarm init` writes."""

_TESTS = {
    "custom": """\
# Writes JUnit XML to $SWARM_JUNIT; may run only the ids listed in the file $SWARM_TESTS.
test = "python3 tests/judge.py"
protected = ["tests/"]
""",
    "pytest": """\
test = 'python3 "$SWARM_TOOLS/run_pytest.py" -q'
protected = [
    "tests/", "test_*.py", "*_test.py", "conftest.py",
    "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml",
    "pyproject.toml", "setup.cfg", "tox.ini",
]
""",
    "ourolab": """\
# Name your suites or folders of C, and the compiler as it is run from the worktree.
test = '''python3 "$SWARM_TOOLS/run_ourolab.py" ourolab test tests/cases/run \\
  --cc "env PYTHONPATH=$PWD/src python3 -m ourocc"'''
protected = ["tests/", "baselines/", "src/ourolab/"]
test_env = ["OUROLAB_CACHE"]
""",
}
_AGENTS = {
    "custom": """\
# Runs in its own worktree with the prompt on stdin; what it leaves there is its patch.
worker = "my-agent"
env = []  # the variables that it needs, such as its key
""",
    "claude-code": """\
preset = "claude-code"
env = ["ANTHROPIC_API_KEY"]
worker_dollars = 5
budget = 100
""",
    "codex": """\
preset = "codex"
env = ["CODEX_API_KEY"]
worker_dollars = 5
budget = 100
# Fill in your model's dollars for a million tokens:
# prices = { input = 0.0, cached_input = 0.0, output = 0.0 }
""",
}


def settings(tests: str, agent: str) -> str:
    return f"{_TESTS[tests]}\n{_AGENTS[agent]}workers = 4\nworker_seconds = 1500\n"
