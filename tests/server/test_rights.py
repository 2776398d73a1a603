"""No caller borrows a worker's rights, and none gives its files to a stranger."""

import os
import shutil
import socket
import subprocess
import sys

import pytest

from ourocc.server import peers

SANDBOX = "bwrap --ro-bind / / --dev /dev --proc /proc"
# Says how much a worker said to it.
KNOCK = """import socket, sys
line = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
line.connect("\\0" + sys.argv[1])
print(len(line.recv(100)))"""
# Listens where a worker would, and says how many descriptors a launcher gave it.
POSE = """import socket, sys
listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
listener.bind("\\0" + sys.argv[1]), listener.listen(), print(flush=True)
line = listener.accept()[0]
line.send(b"\\1" + bytes(15))
print(len(socket.recv_fds(line, 1000, 100)[1]))"""
# These run a command under a restriction that /proc does not spell out.
RESTRICT = """
    #include <linux/filter.h>
    #include <linux/landlock.h>
    #include <linux/seccomp.h>
    #include <sys/prctl.h>
    #include <sys/syscall.h>
    #include <unistd.h>
    int main(int count, char **words) {
        struct landlock_ruleset_attr rules = {LANDLOCK_ACCESS_FS_MAKE_FIFO};
        struct sock_filter steps[] = {
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
            BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 1),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
        struct sock_fprog filter = {4, steps};
        prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L);
        if (*words[1] == 's' ? prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &filter)
            : syscall(SYS_landlock_restrict_self,
                      syscall(SYS_landlock_create_ruleset, &rules, sizeof rules, 0), 0))
            return 1;
        return execvp(words[2], words + 2);
    }"""


def need(pool, before):
    if pool.run(f"{before} true")[0]:
        pytest.skip(f"this machine cannot run `{before}`")


@pytest.fixture
def restrict(pool):
    (pool.folder / "restrict.c").write_text(RESTRICT)
    pool.output("ourocc restrict.c -o restrict", {"OUROCC_WARM": "0"})


def test_a_read_only_sandbox_stays_so(pool):
    need(pool, SANDBOX)
    outside = pool.warm()
    assert pool.warm(f"{SANDBOX} sh -c 'ourocc -E b.c >/dev/null; exec \"$@\"' -") != outside
    status, _, messages = pool.run(f"{SANDBOX} sh -c 'ourocc -E b.c; ourocc -c b.c'")
    assert status == 1 and "Read-only" in messages and not (pool.folder / "b.o").exists()


def test_a_sandbox_s_caller_sees_only_its_own_files(pool):
    need(pool, SANDBOX)
    pool.warm()
    hidden = pool.folder / "b.c"
    line = f"{SANDBOX} --ro-bind a.c {hidden} sh -c 'for n in 1 2 3; do ourocc -E {hidden}; done'"
    assert pool.output(line).count("main") == 3


@pytest.mark.parametrize(
    "before",
    [
        SANDBOX,
        "setpriv --no-new-privs",
        "setpriv --bounding-set -chown",
        "setpriv --groups 12345",
        "setpriv --regid 12345 --keep-groups",
        "unshare --uts",
        "unshare --user --map-current-user",
    ],
)
def test_each_side_checks_the_other(pool, before):
    need(pool, before)
    python = f"{sys.executable} -c"
    [address] = set(pool.sockets(pool.warm()))
    variables = {"KNOCK": KNOCK, "POSE": POSE, "NAME": address[1:]}
    assert pool.output(f'{python} "$KNOCK" $NAME', variables) == "16\n"
    assert pool.output(f'{before} {python} "$KNOCK" $NAME', variables) == "0\n"
    for wrapper, is_trusted in [("", True), (before, False)]:
        pool.kill_workers()
        pool.await_that(lambda: is_free(address))
        poser = pool.start(f'{wrapper} {python} "$POSE" $NAME', variables)
        poser.stdout.readline()
        assert pool.server() is None
        assert (int(poser.communicate()[0]) > 0) == is_trusted


def is_free(address):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as probe:
        try:
            probe.bind(address)
        except OSError:
            return False
    return True


def test_a_caller_with_a_filter_of_its_own_runs_directly(pool, restrict):
    need(pool, "./restrict seccomp")
    line = "./restrict seccomp ourocc -E -P -w -xc /proc/self/status"
    assert all("Seccomp: 2" in pool.output(line) for _ in range(3)) and not pool.workers()


def test_landlock_s_domains_share_no_worker(pool, restrict):
    need(pool, "./restrict landlock")
    outside = pool.warm("setpriv --no-new-privs")
    assert [pool.server("./restrict landlock") for _ in range(2)] == [None, None]
    assert pool.server("setpriv --no-new-privs") == outside


def test_only_this_process_s_own_file_is_a_proof():
    with subprocess.Popen([shutil.which("cat")], stdin=subprocess.PIPE) as other:
        for process, flags, verdict in [
            ("self", os.O_RDONLY, True),
            ("self", os.O_PATH, False),
            (other.pid, os.O_RDONLY, False),
        ]:
            descriptor = os.open(f"/proc/{process}/auxv", flags)
            assert peers.is_proof(descriptor) == verdict
            os.close(descriptor)
