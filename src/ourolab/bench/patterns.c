/* Counts the matches of some regular expressions in a file, with PCRE2. */
#include "pcre2.h"
#include "samples.h"

static const char *const patterns[] = {
    "\\b[A-Za-z_]\\w*\\s*\\(", "(?i)\\b(select|insert|update|delete)\\b.*?\\bfrom\\b",
    "0x[0-9a-fA-F]+|\\d+\\.\\d*", "/\\*(?:[^*]|\\*(?!/))*\\*/", "(\\w+)->(\\w+) = \\1\\b",
};

int main(int count, char **arguments) {
  size_t size = 4 << 20;
  PCRE2_SPTR text = (PCRE2_SPTR)contents(arguments[1], &size);
  for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
    int error, found = 0;
    PCRE2_SIZE at;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)patterns[i], PCRE2_ZERO_TERMINATED, 0, &error, &at, NULL);
    pcre2_match_data *match = pcre2_match_data_create_from_pattern(code, NULL);
    for (at = 0; pcre2_match(code, text, size, at, 0, match, NULL) > 0; found++)
      at = pcre2_get_ovector_pointer(match)[1];
    printf("%d matches, to %zu\n", found, at);
  }
}
