"""Every option that the linker takes does something, or is listed as having nothing to do.

A row is: the options under test, the rest of the command, and a pattern that they must add to a
description of the link. With `!` first, they must take it away.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from link.toolchains import Toolchain, run

from ourocc.base.diagnostics import Diagnostics
from ourocc.base.render import render
from ourocc.base.source import Sources
from ourocc.link import options
from ourocc.link.main import link

SOURCES = {
    "m": """
        .globl _start, f, datum, other; .type f, @function; .type datum, @object
        _start: call f@PLT; movq datum@GOTPCREL(%rip), %rax; .cfi_startproc; .cfi_endproc
        .section .text.f, "ax"; f: ret; own: .Ltemporary: ret
        .section .text.dead, "ax"; .balign 8; other: ret
        .data; .balign 8; datum: .quad own; .comm small, 1, 1; .comm large, 64, 64
        .bss; .skip 8
        .section .stray, "a"; .byte 1
        .section .debug_info; .skip 100""",
    "twin": ".globl f; f: ret; .comm small, 2, 2",
    "clones": """
        .section .text.a, "ax"; a: nop; ret
        .section .text.b, "ax"; b: nop; ret""",
    "user": "call g@PLT",
    "g": ".globl g, word; .type g, @function; g: ret; .data; word: .long 1; .size word, 4",
    "copier": "movl word(%rip), %eax",
    "writer": "here: .quad here",
    "stack": '.section .note.GNU-stack, "x"',
    "bounds": '.data; .weak __start_set; .quad __start_set; .section set, "a"; member: .byte 1',
}
TEXTS = {
    "script": "SECTIONS { .text 0x7000 : { *(.text*) } }",
    "clash": "SECTIONS { .text 0x7000 : { *(.text*) } .bss 0x7000 : { *(.bss) } }",
    "memory": "MEMORY { rom : o = 0x7000, l = 4K } SECTIONS { .text : { *(.text*) } > rom }",
    "search": "SEARCH_DIR(lib)",
    "list": "{ f; };",
    "versions": "V1 { f; absent; };",
    "words": "-e f",
    "blob": "bytes",
}
TABLE = r"""
--allow-multiple-definition        | m.o twin.o            | !multiple definition
-z muldefs                         | m.o twin.o            | !multiple definition
--allow-shlib-undefined            | m.o needy.so          | !undefined reference to 'g'
--no-allow-shlib-undefined         | -shared m.o needy.so  | undefined reference to 'g'
--no-apply-dynamic-relocs          | -pie m.o              | '\.data':\n.* 00000000 00000000
--as-needed                        | m.o lib/libg.so       | !NEEDED
--audit=x --audit=y                | -shared m.o           | \(AUDIT.*\[x:y\]
--depaudit=x                       | m.o lib/libg.so       | DEPAUDIT.*\[x\]
-z globalaudit                     | m.o lib/libg.so       | Flags: GLOBAUDIT
-z nocombreloc                     | -shared m.o           | (?s)RELASZ\) +48 .*a\.data'.*a\.got'
-z nocombreloc {-z combreloc}      | -shared m.o           | RELACOUNT
--auxiliary=x                      | -shared m.o           | AUXILIARY.*\[x\]
--Bsymbolic                        | -shared m.o           | !GLOB_DAT.* datum
--Bsymbolic-functions              | -shared m.o           | !JUMP_SLOT.* f
-Bsymbolic {--Bno-symbolic}        | -shared m.o           | JUMP_SLOT.* f
--build-id                         | m.o                   | Build ID: \w{40}\n
--build-id=md5                     | m.o                   | Build ID: \w{32}\n
--build-id=0x12:34-56              | m.o                   | Build ID: 123456\n
--no-check-sections                | m.o -T clash          | !overlap
--compress-debug-sections=zlib     | m.o                   | debug_info .* C
--copy-dt-needed-entries           | user.o outer.so -L lib | !undefined|missing
--cref                             | m.o twin.o -z muldefs | \nf +m\.o\n +twin\.o
--error-execstack                  | m.o stack.o           | error: .*stack
--error-rwx-segments               | m.o -N                | error: .*written and executed
--icf=all                          | m.o clones.o          | (?s)(\w{16}) [^\n]* a\n.*\1 [^\n]* b\n
--print-icf-sections               | m.o clones.o --icf=all | folding clones.o:\(.text.b\)
--package-metadata=[1]             | m.o                   | FDO.*\[1\]
--print-memory-usage               | m.o -T memory         | rom: +\d+ B +4 KB +\d\.\d\d%
--no-warn-textrel                  | -shared writer.o      | !read-only
--default-script=script            | m.o                   | \.text +PROGBITS +0+7000
--default-symver                   | -shared m.o           | f@@a\.out
--define-common                    | -r m.o                | !COM large
--defsym=g=0x77                    | user.o lib/libg.a     | !word
--dependency-file=deps             | m.o                   | deps: a\.out: m\.o
--disable-new-dtags                | -pie m.o -rpath x     | \(RPATH\)
--disable-new-dtags {--enable-new-dtags} | -pie m.o -rpath x | \(RUNPATH\)
--discard-all                      | m.o                   | ! own\n
--discard-none                     | m.o                   | \.Ltemporary
--discard-none {--discard-locals}  | m.o                   | !\.Ltemporary
--dynamic-linker=/x                | -pie m.o              | interpreter: /x
--no-dynamic-linker                | -pie m.o              | !INTERP
--dynamic-list=list                | -shared m.o           | !GLOB_DAT.* datum
--dynamic-list-data                | -pie m.o              | dynsym[^']*'[^']* datum\n
--eh-frame-hdr                     | m.o                   | GNU_EH_FRAME
--emit-relocs                      | m.o                   | \.rela\.text
--entry=0100                       | m.o                   | Entry point address: +0x40\n
--exclude-libs=libg.a              | -shared user.o lib/libg.a | LOCAL .* g\n
--export-dynamic                   | -pie m.o              | dynsym[^']*'[^']* other\n
--export-dynamic-symbol=oth*       | -pie m.o              | dynsym[^']*'[^']* other\n
--export-dynamic-symbol-list=list  | -pie m.o              | dynsym[^']*'[^']* f\n
--fatal-warnings                   | m.o stack.o           | error: stack\.o
--filter=x                         | -shared m.o           | FILTER.*\[x\]
--fini=f                           | -shared m.o           | \(FINI\)
--format=binary                    | blob                  | _binary_blob_end
--gc-keep-exported                 | m.o --gc-sections     | other\n
--gc-sections                      | m.o                   | ! other\n
--hash-style=gnu                   | -shared m.o           | !\(HASH\)
--hash-style=sysv                  | -shared m.o           | !GNU_HASH
--help                             | m.o                   | supported targets
--image-base=0x70000               | m.o                   | LOAD +0x0+ 0x0+70000
--init=f                           | -shared m.o           | \(INIT\)
--just-symbols=first               | user.o                | 0+5000 .* ABS g\n
-R lib                             | -pie m.o              | RUNPATH.*\[lib\]
--library=g                        | -L lib m.o            | NEEDED.*libg
--library-path=lib                 | m.o -lg               | NEEDED.*libg
-m elf_i386                        | m.o                   | for another target
--Map=lib                          | m.o                   | lib/a\.out\.map: Archive members
--Map=%.x                          | m.o                   | a\.out\.x: Archive members
--nmagic                           | m.o                   | !LOAD.* 0x1000\n
--noinhibit-exec                   | user.o                | ELF Header
--nostdlib                         | m.o search -lg        | cannot find -lg
--oformat=binary                   | m.o                   | !ELF Header
--oformat=elf32-i386               | m.o                   | format 'elf32-i386' is not supported
--omagic                           | m.o                   | LOAD.* RWE
--orphan-handling=discard          | m.o                   | !\.stray
--orphan-handling=warn             | m.o                   | warning: orphan
--orphan-handling=error            | m.o                   | error: orphan
--output=b.out                     | m.o                   | output: b\.out
--pie                              | m.o                   | Position-Independent
--print-gc-sections                | m.o --gc-sections     | removing unused section
--print-map                        | m.o                   | memory map
--push-state --as-needed {--pop-state} | m.o lib/libg.so   | NEEDED
--as-needed {--push-state} --no-as-needed --pop-state | m.o | !without --push-state
--no-relax                         | m.o                   | \.got +PROGBITS
--relocatable                      | m.o                   | Relocatable file
--require-defined=g                | m.o                   | required symbol 'g'
--rpath=x                          | -pie m.o              | RUNPATH.*\[x\]
--rpath-link=lib                   | m.o outer.so          | !cannot find libg
--script=script                    | m.o                   | \.text +PROGBITS +0+7000
--section-start=.stray=0x900000    | m.o                   | \.stray +PROGBITS +0+900000
--shared                           | m.o                   | Shared object file
--soname=x                         | -shared m.o           | SONAME.*\[x\]
--sort-common                      | m.o                   | order:.* large small
--sort-section=name                | m.o                   | order:.* other f
--sort-section=alignment           | m.o                   | order: other
{--start-group} lib/libg.a user.o --end-group | m.o        | !error
--start-group lib/libg.a {--end-group} user.o | m.o        | undefined reference to 'g'
--static                           | user.o -Llib -lg      | !NEEDED
--static {--dy}                    | user.o -Llib -lg      | NEEDED
--strip-all                        | m.o                   | !\.symtab
--strip-debug                      | m.o                   | !\.debug_info
--sysroot=.                        | m.o -L=/lib -lg       | NEEDED
--Tbss=0x900000                    | m.o                   | \.bss +NOBITS +0+900000
--Tdata=0x900000                   | m.o                   | \.data +PROGBITS +0+900000
--Ttext=0x900000                   | m.o                   | \.text +PROGBITS +0+900000
--Ttext-segment=0x70000            | m.o                   | LOAD +0x0+ 0x0+70000
--Ttext-segment=0x70000            | -pie m.o              | Type: +EXEC
--trace                            | m.o                   | printed: m\.o
--trace-symbol=g                   | user.o lib/libg.so    | libg\.so: definition of g
--undefined=g                      | m.o lib/libg.a        | word\n
--no-undefined                     | -shared user.o        | undefined reference
--no-undefined-version             | -shared m.o --version-script=versions | exports 'absent'
--unresolved-symbols=ignore-all    | user.o needy.so       | !undefined reference
--unresolved-symbols=ignore-in-object-files | user.o       | !undefined reference
--unresolved-symbols=ignore-in-shared-libs | m.o needy.so  | !undefined reference
--unresolved-symbols=report-all    | -shared m.o needy.so  | undefined reference
-v                                 | m.o                   | GNU ld
-V                                 | m.o                   | elf_i386
--verbose                          | m.o                   | SECTIONS
--version                          | m.o                   | !ELF Header
--version-script=versions          | -shared m.o           | f@@V1
--warn-common                      | m.o twin.o -z muldefs | merged with a common
--no-warn-execstack                | m.o stack.o           | !stack executable
--warn-execstack                   | m.o -z execstack      | stack executable
--no-warn-rwx-segments             | m.o -N                | !written and executed
--no-warn-search-mismatch          | m.o -Lnarrow -Llib -lg | !skipping
--warn-unresolved-symbols          | user.o                | warning: .*undefined reference
--warn-unresolved-symbols {--error-unresolved-symbols} | user.o | error: .*undefined reference
--whole-archive                    | m.o lib/libg.a        | word\n
--wrap=g                           | user.o                | __wrap_g
@words                             | m.o -z noseparate-code --gc-sections | ! _start\n
-z common-page-size=0x8000         | m.o --defsym=p=CONSTANT(COMMONPAGESIZE) | 0+8000 .* p\n
-z defs                            | -shared user.o        | undefined reference
-z undefs                          | user.o                | !undefined reference
-z execstack                       | m.o                   | GNU_STACK.* RWE
-z execstack                       | -r m.o                | GNU-stack.* X
-z noexecstack                     | m.o stack.o           | !GNU_STACK.* RWE
-z global                          | -shared m.o           | Flags: GLOBAL
-z initfirst                       | -shared m.o           | Flags: INITFIRST
-z interpose                       | -shared m.o           | Flags: INTERPOSE
-z nodefaultlib                    | -shared m.o           | Flags: NODEFLIB
-z nodelete                        | -shared m.o           | Flags: NODELETE
-z nodlopen                        | -shared m.o           | Flags: NOOPEN
-z origin                          | -shared m.o           | Flags: ORIGIN
-z ibt                             | m.o                   | feature: IBT
-z shstk                           | m.o                   | feature: SHSTK
-z max-page-size=0x8000            | m.o                   | LOAD.* 0x8000\n
-z nocopyreloc                     | copier.o lib/libg.so  | !R_X86_64_COPY
-z now                             | -shared m.o           | BIND_NOW
-z now {-z lazy}                   | -shared m.o           | !BIND_NOW
-z pack-relative-relocs            | -pie m.o              | \(RELR\)
-z pack-relative-relocs {-z nopack-relative-relocs} | -pie m.o | !\(RELR\)
-z norelro                         | -pie m.o              | !GNU_RELRO
-z norelro {-z relro}              | -pie m.o              | GNU_RELRO
-z noseparate-code                 | m.o                   | LOAD +0x0+ .* R E
-z noseparate-code {-z separate-code} | m.o                | !LOAD +0x0+ .* R E
-z stack-size=0x5000               | m.o                   | GNU_STACK.* 0x0+5000
-z start-stop-gc                   | -shared bounds.o -init=x --gc-sections -T keep | ! member\n
-z start-stop-gc {-z nostart-stop-gc} | -shared bounds.o --gc-sections -T keep | member\n
-z text                            | -shared writer.o      | error: .*read-only
-z notext                          | -shared writer.o      | !read-only
-z textoff                         | -shared writer.o      | !read-only
"""
ROWS = [[cell.strip() for cell in row.split(" | ")] for row in TABLE.strip().splitlines()]
# The first three are tested with their targets. The rest do nothing, or only to GNU ld's speed.
ELSEWHERE = set("fix-cortex-a53-843419 force-bti warn-mismatch O plugin plugin-opt".split())


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    gnu = Toolchain("x86_64")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for name, text in SOURCES.items():
            gnu.compile(name + ".s", text, "-Wa,-L")
        keep = "SECTIONS { .data : { KEEP(*(.data)) } } INSERT AFTER .text"
        for name, text in (TEXTS | {"keep": keep}).items():
            Path(name).write_text(text)
        os.mkdir("lib")
        os.mkdir("narrow")
        run("ar", "rcs", "lib/libg.a", "g.o")
        gnu.tool("as", "--32", "g.s", "-o", "narrow/g.o")
        run("ar", "rcs", "narrow/libg.a", "narrow/g.o")
        gnu.tool("ld", "-shared", "g.o", "-h", "libg.so", "-o", "lib/libg.so")
        gnu.tool("ld", "-shared", "user.o", "-o", "needy.so")
        gnu.tool("ld", "-shared", "user.o", "lib/libg.so", "-o", "outer.so")
        gnu.tool("ld", "g.o", "-Ttext=0x5000", "-o", "first")
    return folder


def describe(arguments):
    diagnostics = Diagnostics(Sources())
    result = link(arguments.split(), diagnostics)
    text = f"{render(diagnostics)}output: {result.path}\nprinted: {result.printed}"
    text += "".join(f"{path}: {content.decode()}" for path, content in result.other_files)
    Path("result").write_bytes(b"".join(result.pieces))
    shown, names = (
        subprocess.run([*tool.split(), "result"], capture_output=True, text=True).stdout
        for tool in ("readelf -aW -x.data", "nm -nj")
    )
    return f"{text}{shown}order: {' '.join(names.split())}"


@pytest.mark.skipif(not shutil.which("readelf"), reason="binutils is not installed")
@pytest.mark.parametrize(("tested", "rest", "pattern"), ROWS, ids=[row[0] for row in ROWS])
def test_effect(inputs, monkeypatch, tested, rest, pattern):
    """Braces mark the option under test, where it needs others around it."""
    monkeypatch.chdir(inputs)
    without = re.sub("{.*}", "", tested) if "{" in tested else ""
    for words, is_given in [(re.sub("[{}]", "", tested), True), (without, False)]:
        text = describe(f"{words} {rest}")
        is_found = re.search(pattern.removeprefix("!"), text) is not None
        assert is_found == (is_given != pattern.startswith("!")), text


def test_every_option_has_a_row():
    def plain(words):
        return {word.strip("-{}").partition("=")[0].removeprefix("no-") for word in words}

    listed = options.usage("").partition("form:")[2].partition("ourocc-ld:")[0]
    offered = plain(
        word for line in listed.splitlines() if line[:1] == " " for word in line.split()
    )
    assert offered - plain(word for row in ROWS for word in row[0].split()) == ELSEWHERE


@pytest.mark.parametrize("option", ["--no-define-common", "--no-shared", "-F x"])
def test_refused_by_name(inputs, monkeypatch, option):
    monkeypatch.chdir(inputs)
    assert "error: " in describe(f"m.o {option}")


def test_an_abi_mismatch_can_be_allowed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    riscv = Toolchain("riscv64")
    riscv.compile("hard.s", "nop")
    riscv.compile("soft.s", "nop", "-mabi=lp64")
    assert "another ABI" in describe("hard.o soft.o")
    assert "ELF Header" in describe("hard.o soft.o --no-warn-mismatch")
