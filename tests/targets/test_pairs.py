"""The `__sync` builtins on two words need no library and no lock, so processes can share them."""

import pytest
from cross import Tools

SOURCE = """
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __i386__
typedef unsigned long long pair;
#else
typedef unsigned __int128 pair;
#endif
int main(void) {
    pair *p = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pair step = (pair)1 << 4 * sizeof(pair) | 1;
    int is_child = !fork();
    for (int i = 0; i < 100000; i++) __sync_fetch_and_add(p, step);
    if (is_child) _exit(0);
    wait(0);
    if (__sync_val_compare_and_swap(p, 1, 2) != 200000 * step) return 1;
    if (__sync_lock_test_and_set(p, -step) != 200000 * step) return 2;
    if (!__sync_bool_compare_and_swap(p, -step, 5)) return 3;
    if (__sync_nand_and_fetch(p, 4) != ~(pair)4) return 4;
    __sync_lock_release(p);
    return *p != 0;
}
"""


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("machine", ["x86_64 -mcx16", "i686 -fPIC", "aarch64"])
def test_they_are_done_in_line(ourocc, tmp_path, machine, level):
    architecture, *options = machine.split()
    tools = Tools(architecture, tmp_path).require()
    ourocc(
        f"--target={tools.triple}",
        *options,
        level,
        "-fverify",
        "-c",
        "-o",
        "a.o",
        "-",
        input=SOURCE,
    )
    assert "__atomic" not in tools.gnu("nm", "a.o")
    tools.gnu("gcc", "-static", "a.o")
    tools.execute()


def test_a_target_without_the_instruction_refuses_them(ourocc):
    source = "void f(__int128 *p) { __sync_fetch_and_add(p, 1); }"
    result = ourocc("--target=riscv64-linux-gnu", "-S", "-", input=source, status=1)
    assert "'__sync_fetch_and_add' of 16 bytes is not supported" in result.stderr
