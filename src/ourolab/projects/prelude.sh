# What every step of a recipe may use.
set -e -o pipefail

# check NAME COMMAND...: a test that passes if the command succeeds.
check() { if "${@:2}"; then printf '\nPASS %s\n' "$1"; else printf '\nFAIL %s\n' "$1"; fi; }

# compare NAME COMMAND...: a test that passes if the command prints what GCC's build prints.
compare() {
  local digest
  if digest=$("${@:2}" | sha256sum); then printf '\nOUTPUT %s %.16s\n' "$1" "$digest"
  else printf '\nFAIL %s\n' "$1"; fi
}

# Undoes Debian's patches, where they tie the build to Debian's packaging.
unpatch() { for name in $(tac .pc/applied-patches); do patch -sR -p1 < "debian/patches/$name"; done; }

# Keeps SHARE percent of its input's lines, evenly spread.
sample() {
  awk -v share="$SHARE" -v seed="$SEED" \
    'int((NR + seed) * share / 100) != int((NR + seed - 1) * share / 100)'
}
