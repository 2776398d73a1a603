/* Atomic and plain accesses to one local variable, whose address goes nowhere else. */
int main(void) {
  unsigned char c = 117;
  long unread = 1;
  if (__atomic_load_n(&c, __ATOMIC_RELAXED) != 117) return 1;
  __atomic_store_n(&c, 119, __ATOMIC_RELAXED);
  if (c != 119) return 2;
  unread = 2;
  if (__atomic_load_n(&unread, __ATOMIC_ACQUIRE) != 2) return 3;
  return 0;
}
