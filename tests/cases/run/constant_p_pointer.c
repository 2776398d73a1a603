/* A pointer that becomes constant only by inlining is not a constant: all callers share `first`. */
static inline __attribute__((always_inline)) char initial(const char *name) {
  static char first;
  if (!__builtin_constant_p(name) && !__builtin_constant_p((long)name)) return *name;
  return first ? first : (first = *name);
}

int main(void) { return initial("a") != 'a' || initial("b") != 'b' || !__builtin_constant_p("c"); }
