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

# tool NAME: the compiler's own linker, assembler or the like.
tool() { $CC -print-prog-name="$1"; }

# boots_from DISK OPTION...: whether a PC that starts from it writes 0x10 to port 0xf4.
boots_from() {
  truncate -s 16M "$1"
  timeout 60 qemu-system-x86_64 -display none -nic none -device isa-debug-exit,iobase=0xf4 \
    -drive format=raw,file="$1" "${@:2}"
  [ $? = 33 ]
}

# Undoes Debian's patches, where they tie the build to Debian's packaging.
unpatch() { for name in $(tac .pc/applied-patches); do patch -sR -p1 < "debian/patches/$name"; done; }

# Keeps SHARE percent of its input's lines, evenly spread.
sample() {
  awk -v share="$SHARE" -v seed="$SEED" \
    'int((NR + seed) * share / 100) != int((NR + seed - 1) * share / 100)'
}
