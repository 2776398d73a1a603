/* A definition overrides a `.set` of the same name, as with GNU as. */
int base(void) { return 1; }
__asm__(".set overridden, base");
__attribute__((noipa)) int overridden(void) { return 0; }
int main(void) { return overridden(); }
