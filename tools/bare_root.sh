#!/bin/bash
# Checks that the wheel and a C library are all that a machine needs. Run it as root:
#     tools/bare_root.sh ourocc-*.whl FOLDER [MIRROR]
# It makes a Debian 12 root in FOLDER, or reuses it, with no compiler, binutils or libgcc-dev.
# There it builds Lua, SQLite and a threaded program, against glibc and against musl.
# The sources come from ourolab's cache, so `python` must have ourolab and be Python 3.11.
set -euo pipefail
wheel=$1 root=$2
[ -d "$root" ] || debootstrap --variant=minbase --include=python3-venv,make,libc6-dev bookworm "$root" ${3:-}
work=$root/work
rm -rf "$work" && mkdir -p "$work"/{lua,musl/lib,musl/usr}

source_of() { python -c "from ourolab.sources import *; print($1)"; }
lua=$(source_of 'debian_source("lua5.4")') sqlite=$(source_of 'debian_source("sqlite3")')
cp "$lua"/src/*.[ch] "$work/lua" && rm "$work/lua/luac.c"
cp "$(source_of 'sqlite_amalgamation()')"/sqlite3.[ch] "$sqlite/test/speedtest1.c" "$work"
cp "$(dirname "$0")"/../src/ourolab/bench/{mix.lua,lua5.4-deb-multiarch.h} "$work"
python -m pip download --quiet --dest "$work/wheels" "$wheel"

# Debian's musl, laid out as a system of its own.
(cd "$work" && apt-get download -qq musl musl-dev && for each in *.deb; do dpkg -x "$each" debs; done)
cp -a "$work/debs/usr/include/x86_64-linux-musl" "$work/musl/usr/include"
cp -a "$work/debs/usr/lib/x86_64-linux-musl" "$work/musl/usr/lib"
for place in "$work/musl/lib/ld-musl-x86_64.so.1" "$work/musl/usr/lib/libc.so" "$root/lib/ld-musl-x86_64.so.1"; do
    cp --remove-destination "$work/debs/lib/x86_64-linux-musl/libc.so" "$place"
done

echo '__thread int count; int bump(void) { return ++count; }' > "$work/counter.c"
cat > "$work/threads.c" <<'END'
#include <pthread.h>
int bump(void);
static void *work(void *unused) {
  for (int i = 1; i < 1000; i++) bump();
  pthread_exit((void *)(long)bump());
}
int main(void) {
  pthread_t threads[4];
  void *count = 0;
  for (int i = 0; i < 4; i++) pthread_create(&threads[i], 0, work, 0);
  for (int i = 0; i < 4; i++)
    if (pthread_join(threads[i], &count) || (long)count != 1000) return 1;
}
END

chroot "$root" /bin/bash -euo pipefail <<'END'
cd /work
if type -P gcc cc as ld || [ -d /usr/lib/gcc ]; then echo "the root is not bare"; exit 1; fi
python3 -m venv venv && . venv/bin/activate
pip install --quiet --no-index --find-links wheels ourocc
for library in "" --sysroot=musl; do
    cc="ourocc $library -O2 -g -w -I. -DLUA_USE_POSIX -DSQLITE_OMIT_LOAD_EXTENSION"
    make -sB CC="$cc" sqlite3.o speedtest1.o $(ls lua/*.c | sed 's/c$/o/')
    for kind in -pie -static; do
        $cc $kind lua/*.o -lm -o run-lua
        $cc $kind sqlite3.o speedtest1.o -lm -o run-sqlite
        { ./run-lua mix.lua; ./run-sqlite --memdb --size 5 --verify | grep Hash; } > latest
        [ -f first ] || cp latest first
        cmp first latest
    done
    $cc -fPIC -shared counter.c -o libcounter.so
    $cc -pthread threads.c -L. -lcounter -Wl,-rpath,/work -o threads
    ./threads
    echo "${library:-glibc}: Lua, SQLite and the threaded program ran"
done
END
