"""The remote `origin` of an agent in a team: a git remote helper that talks to the hub by files.

A request is a file in the scratch folder, empty to ask for main, or a commit's name and a pack
to push it. The hub answers in the tools folder. Objects are borrowed, so a fetch moves nothing.
"""

import os
import subprocess
import sys
import time
import uuid
from pathlib import Path

MAIN = "refs/heads/main"


def ask(request: bytes) -> str:
    name = "request-" + uuid.uuid4().hex
    draft = Path(os.environ["SWARM_SCRATCH"], "draft-" + name)
    draft.write_bytes(request)
    draft.rename(draft.with_name(name))
    answer = Path(os.environ["SWARM_TOOLS"], name)
    while not answer.exists():
        time.sleep(0.05)
    return answer.read_text("utf-8")


def push(source: str, destination: str, main: str) -> str:
    if destination != MAIN or not source:
        return "only main can be pushed to"
    commit = subprocess.check_output(["git", "rev-parse", source + "^{commit}"])
    wanted = commit + f"^{main}\n".encode()
    pack = subprocess.check_output(
        ["git", "pack-objects", "-q", "--revs", "--stdout"], input=wanted
    )
    return ask(commit + pack)


def serve() -> None:
    main, is_in_batch = "", False
    for line in sys.stdin:
        command, _, argument = line.strip().partition(" ")
        if command == "capabilities":
            print("fetch\npush\n")
        elif command == "list":
            main = ask(b"")
            if argument == "for-push":  # the hub merges what it can, so git need not refuse
                main = subprocess.getoutput(f"git merge-base HEAD {main} || echo {main}")
            print(f"{main} {MAIN}\n@{MAIN} HEAD\n")
        elif command == "push":
            source, _, destination = argument.lstrip("+").partition(":")
            refusal = " ".join(push(source, destination, main).split())
            print(f"error {destination} {refusal}" if refusal else f"ok {destination}")
        elif not command:
            if not is_in_batch:
                return
            print()
        is_in_batch = command in ("fetch", "push")
        sys.stdout.flush()


if __name__ == "__main__":
    serve()
