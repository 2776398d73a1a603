"""swarm.toml."""

import difflib
import glob
import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pathspec import GitIgnoreSpec
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from ouroswarm import SwarmError

FILE_NAME = "swarm.toml"
Count = Annotated[int, Field(gt=0)]
Amount = Annotated[float, Field(gt=0)]
Quantity = Annotated[float, Field(ge=0)]
Text = Annotated[str, Field(pattern=r"^[^\x00]*[^\s\x00][^\x00]*$")]
Variable = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]

ROLES = {
    "duplicates": "Find logic that is written twice, and make it one.",
    "speed": "Profile the project, and speed up the worst part. Measure before and after.",
    "design": "Find the part that is hardest to read or change, and restructure it.",
    "docs": "Find where the documentation is wrong, missing or wordy, and put it right.",
}


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)


class Prices(Table):
    """Dollars for a million tokens."""

    input: Quantity
    cached_input: Quantity
    output: Quantity


class Agent(Table):
    """The settings that a variant may change."""

    worker: Text | None = None
    preset: Literal["claude-code", "codex"] | None = None
    model: Text | None = None
    efforts: Annotated[list[Text], Field(min_length=1)] = ["medium", "high"]
    max_turns: Count = 200
    allowed_tools: list[Text] = ["Bash", "Edit", "Glob", "Grep", "Read", "Write"]
    prices: Prices | None = None
    worker_seconds: Amount = 1500
    worker_dollars: Amount | None = None
    env: list[Variable] = []


class Tls(Table):
    ca: Text
    certificate: Text
    key: Text


class Team(Table):
    roles: Annotated[list[Text], Field(min_length=1)] = list(ROLES)
    prompts: dict[str, Text] = {}
    sessions: Count | None = None
    lock_seconds: Amount = 7200

    @model_validator(mode="after")
    def _roles_have_prompts(self) -> Self:
        if unknown := set(self.roles) - set(ROLES) - set(self.prompts):
            raise ValueError(f"roles: team.prompts has nothing for '{min(unknown)}'")
        return self


class Config(Agent):
    test: Text
    setup: Text | None = None
    cache: list[Text] = []
    branch: Text | None = None
    test_seconds: Amount = 3600
    checks: list[Text] = []
    protected: list[Text] = []
    contract: Text | None = None
    suites: list[Text] = []

    workers: Count = 4
    budget: Amount | None = None
    cpus: Amount | None = None
    worker_cpus: Amount = 0.25
    test_cpus: Amount = 1
    disk_megabytes: Amount = 4096
    launch_failures: Count = 5
    retry_seconds: Quantity = 2

    batch: Annotated[int, Field(ge=1, le=8)] = 8
    sample: Count = 500
    repeats: Count = 5
    cheap_seconds: Quantity = 60
    cheap_merges: Count = 25
    full_merges: Count = 200

    sandbox: Literal["bubblewrap", "container", "none"] = "bubblewrap"
    container: list[Text] = []
    container_stop: list[Text] = []
    hidden: list[Text] = []
    readable: list[Text] = []
    worker_network: bool = True
    test_network: bool = False
    test_env: list[Variable] = []
    variables: dict[Variable, str] = {}

    cluster: Text | None = None
    tls: Tls | None = None
    lease_seconds: Amount = 60

    team: Team | None = None
    variants: dict[str, Agent] = {}

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        if not self.worker and not self.preset:
            raise ValueError("worker: give the agent's command, or a preset")
        if self.budget and not self.worker_dollars:
            raise ValueError("worker_dollars: needed with a budget, as the sum to reserve")
        if self.budget and self.worker_dollars and self.worker_dollars > self.budget:
            raise ValueError("worker_dollars: more than the whole budget")
        if self.preset == "codex" and not self.prices:
            raise ValueError("prices: needed with the codex preset, which reports only tokens")
        if (self.sandbox == "container") != bool(self.container):
            raise ValueError('container: needed with sandbox = "container", and only with it')
        if self.tls and not (self.cluster or "").startswith("tls://"):
            raise ValueError("tls: needs a cluster whose address begins with tls://")
        if self.cpus and self.cpus < self.test_cpus + self.worker_cpus:
            raise ValueError("cpus: too few for test_cpus and one worker's worker_cpus")
        if self.cache and self.sandbox != "bubblewrap":
            raise ValueError("cache: needs bubblewrap, under which all jobs build at one path")
        for name, patterns in ("protected", self.protected), ("cache", self.cache):
            try:
                GitIgnoreSpec.from_lines(patterns)
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from None
        return self

    def variant(self, name: str) -> "Config":
        if name not in self.variants:
            raise SwarmError(f"{FILE_NAME}: variants: there is no [variants.{name}]")
        changes = self.variants[name].model_dump(exclude_unset=True)
        return parse(self.model_dump(exclude={"variants"}) | changes, f"variants.{name}.")

    def contract_files(self) -> list[str]:
        return [self.contract] if self.contract else ["AGENTS.md", "CLAUDE.md"]

    @staticmethod
    def paths(names: list[str], root: Path) -> list[Path]:
        """What `hidden` or `readable` names. A relative name starts at the checkout's top."""
        found = []
        for name in map(os.path.expanduser, names):
            matches = glob.glob(name, root_dir=root, recursive=True, include_hidden=True)
            found += [Path(os.path.normpath(root / each)) for each in matches or [name]]
        return found


def parse(settings: dict[str, Any], prefix: str = "") -> Config:
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        lines = []
        for fault in error.errors():
            name, reason = ".".join(map(str, fault["loc"])), fault["msg"]
            if fault["type"] == "extra_forbidden":
                near = difflib.get_close_matches(name, Config.model_fields, 1)
                reason = "no such setting" + (f"; did you mean '{near[0]}'?" if near else "")
            reason = reason.removeprefix("Value error, ")
            lines.append(f"{FILE_NAME}: {prefix}" + (f"{name}: {reason}" if name else reason))
        raise SwarmError("\n".join(lines)) from None


def load(root: Path) -> Config:
    try:
        return parse(tomllib.loads((root / FILE_NAME).read_text("utf-8-sig")))
    except FileNotFoundError:
        raise SwarmError(f"{root} has no {FILE_NAME}; `ouroswarm init` writes one") from None
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise SwarmError(f"{FILE_NAME}: {error}") from None
