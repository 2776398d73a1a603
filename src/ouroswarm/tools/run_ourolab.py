"""Runs the `ourolab test` command that its arguments are, for ouroswarm."""

import os
import re
import sys
from pathlib import Path

LONGEST_PATTERN = 100_000  # Linux takes 128 KiB in one argument


def main() -> None:
    log = os.path.join(os.environ["SWARM_SCRATCH"], "ourolab.log")
    command = [*sys.argv[1:], "--junit", os.environ["SWARM_JUNIT"], "--log", log]
    if listing := os.environ.get("SWARM_TESTS"):
        names = [line.partition("::")[2] for line in Path(listing).read_text("utf-8").splitlines()]
        pattern = f"^(?:{'|'.join(map(re.escape, names))})$"
        if len(pattern.encode()) < LONGEST_PATTERN:
            command += ["--match", pattern]
    os.execvp(command[0], command)


if __name__ == "__main__":
    main()
