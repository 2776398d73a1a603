/* A plug-in for QEMU 7 and 8 that prints how many instructions a single-threaded guest ran. */
#include <stdint.h>
#include <stdio.h>

/* Debian does not ship the header of QEMU's plug-in interface. */
enum { ADD_TO_COUNTER };
size_t qemu_plugin_tb_n_insns(const void *block);
void qemu_plugin_register_vcpu_tb_exec_inline(void *block, int action, void *counter, uint64_t amount);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*translated)(uint64_t, void *));
void qemu_plugin_register_atexit_cb(uint64_t id, void (*ended)(uint64_t, void *), void *data);

int qemu_plugin_version = 1;
static uint64_t count;

static void translated(uint64_t id, void *block) {
  qemu_plugin_register_vcpu_tb_exec_inline(block, ADD_TO_COUNTER, &count, qemu_plugin_tb_n_insns(block));
}

static void ended(uint64_t id, void *data) {
  fprintf(stderr, "\nexecuted %llu instructions\n", (unsigned long long)count);
}

int qemu_plugin_install(uint64_t id, const void *information, int argc, char **argv) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
  qemu_plugin_register_atexit_cb(id, ended, NULL);
  return 0;
}
