"""How each kind of agent is started, and what its output says of cost and failure."""

import json
import math
import shlex
from contextlib import suppress
from typing import Any

from ouroswarm.config import Agent, Config
from ouroswarm.process import KEPT_OUTPUT


def program(agent: Agent) -> str:
    """With a preset, `worker` is the program that the preset's options follow."""
    return agent.worker or ("codex" if agent.preset == "codex" else "claude")


def command(config: Config, effort: str) -> str:
    model = ["--model", config.model] if config.model else []
    if config.preset == "claude-code":
        words = ["-p", "--output-format", "json", *model, "--effort", effort]
        words += ["--max-turns", str(config.max_turns)]
        if config.worker_dollars:
            words += ["--max-budget-usd", str(config.worker_dollars)]
        words += ["--permission-mode", "dontAsk", "--allowedTools", ",".join(config.allowed_tools)]
        return f'export CLAUDE_CODE_TMPDIR="$TMPDIR"\n{program(config)} {shlex.join(words)}'
    if config.preset == "codex":
        # Its own sandbox keeps .git and our scratch folder read-only, and adds nothing to ours.
        mode = "danger-full-access"
        if config.sandbox == "none":
            mode = 'workspace-write --add-dir "$SWARM_SCRATCH" --add-dir "$PWD/.git"'
        return f"{program(config)} exec --json --sandbox {mode} {shlex.join([*model, '-'])}"
    return program(config)


def amount(value: object) -> float | None:
    """An agent's figure, if it is one that can be believed."""
    if isinstance(value, int | float) and 0 <= value < 1e12 and math.isfinite(value):
        return float(value)
    return None


class Meter:
    """Follows an agent's standard output as it comes."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.dollars: float | None = None
        self.outage = ""  # the service's failure, which is not the attempt's
        self.limit = ""  # a cap that the agent applied to itself
        self.words = ""
        self._pending = b""

    def hear(self, chunk: bytes) -> None:
        if self.agent.preset:
            self._pending = (self._pending + chunk)[-KEPT_OUTPUT:]
        if self.agent.preset == "codex":
            *lines, self._pending = self._pending.split(b"\n")
            for line in lines:
                self._codex(_record(line))

    def finish(self) -> None:
        if self.agent.preset == "codex":
            self._codex(_record(self._pending))
        elif self.agent.preset == "claude-code":
            last_line = self._pending.strip().rpartition(b"\n")[2]
            self._claude(_record(self._pending) or _record(last_line))

    def _claude(self, result: dict[str, Any]) -> None:
        self.dollars = amount(result.get("total_cost_usd"))
        self.words, subtype = str(result.get("result", "")), str(result.get("subtype"))
        self.limit = {"error_max_turns": "time", "error_max_budget_usd": "money"}.get(subtype, "")
        if not self.limit and (subtype != "success" or result.get("is_error")):
            self.outage = (self.words or subtype) if result else "the agent printed no result"

    def _codex(self, event: dict[str, Any]) -> None:
        kind, usage, item = event.get("type"), event.get("usage"), event.get("item")
        if kind == "turn.completed" and isinstance(usage, dict) and self.agent.prices:
            # Cached tokens are among the input's, and reasoning tokens among the output's.
            read, cached, written = (
                amount(usage.get(f"{name}_tokens")) or 0
                for name in ("input", "cached_input", "output")
            )
            prices = self.agent.prices
            cost = max(read - cached, 0) * prices.input + cached * prices.cached_input
            self.dollars = (self.dollars or 0) + (cost + written * prices.output) / 1e6
            self.outage = ""
        elif kind in ("turn.failed", "error"):
            self.outage = str(event.get("message") or event.get("error") or kind)
        elif isinstance(item, dict) and isinstance(item.get("text"), str):
            self.words = item["text"]


def _record(text: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), dict):
            return value
    return {}
