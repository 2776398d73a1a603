"""The table of projects, which `recipes.toml` holds and describes."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from ourolab.sources import debian_source, pypi_source

HERE = Path(__file__).parent
PASSED, FAILED = "passed", "failed"


@dataclass(frozen=True)
class Recipe:
    name: str
    source: str
    build: str
    test: str
    configure: str = ""
    passed: str = ""
    failed: str = ""
    crosses: bool = False
    cross_sources: str = ""

    def tree(self) -> Path:
        return pypi_source(self.source) if "==" in self.source else debian_source(self.source)

    def read_results(self, output: str) -> dict[str, str]:
        """Each test that `output` names: PASSED, FAILED, or what it printed. A failure stands."""
        results = dict(re.findall(r"(?m)^OUTPUT (\S+) (.*)", output))
        patterns = [(r"^PASS (\S+)$", PASSED), (self.passed, PASSED)]
        patterns += [(r"^FAIL (\S+)$", FAILED), (self.failed, FAILED)]
        for pattern, result in patterns:
            if pattern:
                results |= dict.fromkeys(re.findall(pattern, output, re.MULTILINE), result)
        return results


def read_recipes(path: Path) -> dict[str, Recipe]:
    return {name: Recipe(name, **row) for name, row in tomllib.loads(path.read_text()).items()}


RECIPES = read_recipes(HERE / "recipes.toml")
