"""Cleanups run when a thread's exit unwinds through them."""

import subprocess

import pytest

PROGRAM = r"""
#include <pthread.h>
#include <stdio.h>
static void say(int *n) { printf("%d ", *n); }
static void handler(void *text) { printf("%s ", (char *)text); }
static double inner(int depth) {
  __attribute__((cleanup(say))) int own = depth;
  if (depth == 3) pthread_exit(0);
  return depth < 3 ? inner(depth + 1) + 1 : 0;
}
static void *thread(void *first) {
  __attribute__((cleanup(say))) int outer = 10;
  printf("%g ", inner(4));
  outer++;
  pthread_cleanup_push(handler, "pushed");
  inner((long)first);
  pthread_cleanup_pop(0);
  return 0;
}
int main(void) {
  pthread_t id;
  pthread_create(&id, 0, thread, (void *)1);
  return pthread_join(id, 0);
}
"""


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-Os -static"])
def test_cleanups_run_innermost_first(ourocc, tmp_path, flags):
    ourocc(*flags.split(), "-fexceptions", "-fverify", "-pthread", "-", input=PROGRAM)
    assert subprocess.check_output([tmp_path / "a.out"]) == b"4 0 3 2 1 pushed 11 "
