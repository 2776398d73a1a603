"""The default layout, which is just a script. `ourocc-ld --verbose` prints it.

Builds edit that text by lines, adding rules after `*(.dynbss)` and sections after `*(.jcr)`.
"""

from ourocc.link.options import Options


def default_script(options: Options, base_address: int, is_riscv: bool) -> str:
    if options.is_relocatable:
        return "SECTIONS {}\n"
    is_paged = not (options.on("omagic") or options.on("nmagic"))
    # Code gets pages of its own, so that no data is executable.
    new_page = ". = ALIGN(CONSTANT(MAXPAGESIZE));"
    code_boundary = new_page if is_paged and options.on("separate-code", True) else ""
    data_start = ". = DATA_SEGMENT_ALIGN(CONSTANT(MAXPAGESIZE), CONSTANT(COMMONPAGESIZE));"
    # Without lazy binding, nothing writes to the PLT's slots once the program runs.
    slots = ".got.plt : { *(.got.plt) }"
    is_bound_now = options.on("now")
    # A static PIE finds its IRELATIVE relocations through .dynamic, and must not do them twice.
    iplt = ".rela.iplt : { PROVIDE_HIDDEN(__rela_iplt_start = .); *(.rela.iplt) "
    iplt += "PROVIDE_HIDDEN(__rela_iplt_end = .); }"
    combined = ".rela.dyn : { *(.rela.dyn) }\n  .rel.dyn : { *(.rel.dyn) }"
    separate = ""
    if not options.on("combreloc", True):  # the last pattern must not take the PLT's
        stems = [rel + name for rel in (".rela", ".rel") for name in (".data", ".got", ".bss")]
        separate = "".join([f"\n  {stem} : {{ *({stem} {stem}.*) }}" for stem in stems])
        separate += "\n  .rela.dyn : { *(.rela*) }\n  .rel.dyn : { *(.rel.*) }"
        combined = ""
    # A program always has these, for the libraries that it may open.
    edata, bss, end = [
        f"PROVIDE({name} = .);" if options.is_shared else f"{name} = .;"
        for name in ("_edata", "__bss_start", "_end")
    ]
    start = hex(0 if options.is_pic else base_address)
    return f"""\
ENTRY(_start)
SECTIONS {{
  . = SEGMENT_START("text-segment", {start}) + SIZEOF_HEADERS;
  .interp : {{ *(.interp) }}
  .note.gnu.property : {{ *(.note.gnu.property) }}
  .note.gnu.build-id : {{ *(.note.gnu.build-id) }}
  .hash : {{ *(.hash) }}
  .gnu.hash : {{ *(.gnu.hash) }}
  .dynsym : {{ *(.dynsym) }}
  .dynstr : {{ *(.dynstr) }}
  .gnu.version : {{ *(.gnu.version) }}
  .gnu.version_d : {{ *(.gnu.version_d) }}
  .gnu.version_r : {{ *(.gnu.version_r) }}
  {combined}
  .rela.plt : {{ *(.rela.plt) }}
  .rel.plt : {{ *(.rel.plt) }}
  .relr.dyn : {{ *(.relr.dyn) }}
  {iplt}
  {iplt.replace("rela", "rel")}{separate}
  {code_boundary}
  .init : {{ KEEP(*(SORT_NONE(.init))) }}
  .plt : {{ *(.plt) }}
  .text : {{
    *(.text.unlikely .text.unlikely.*) *(.text.exit .text.exit.*)
    *(.text.startup .text.startup.*) *(.text.hot .text.hot.*)
    *(.text .text.* .gnu.linkonce.t.*)
  }}
  .fini : {{ KEEP(*(SORT_NONE(.fini))) }}
  PROVIDE(__etext = .); PROVIDE(_etext = .); PROVIDE(etext = .);
  {code_boundary}
  .rodata : {{ *(.rodata .rodata.* .gnu.linkonce.r.*) }}
  .eh_frame_hdr : {{ *(.eh_frame_hdr) }}
  .eh_frame : ONLY_IF_RO {{ KEEP(*(.eh_frame)) }}
  .gcc_except_table : ONLY_IF_RO {{ *(.gcc_except_table .gcc_except_table.*) }}
  {data_start if is_paged else new_page if options.on("nmagic") else ""}
  .eh_frame : ONLY_IF_RW {{ KEEP(*(.eh_frame)) }}
  .gcc_except_table : ONLY_IF_RW {{ *(.gcc_except_table .gcc_except_table.*) }}
  .tdata : {{ *(.tdata .tdata.*) }}
  .tbss : {{ *(.tbss .tbss.*) }}
  .preinit_array : {{
    PROVIDE_HIDDEN(__preinit_array_start = .);
    KEEP(*(.preinit_array))
    PROVIDE_HIDDEN(__preinit_array_end = .);
  }}
  .init_array : {{
    PROVIDE_HIDDEN(__init_array_start = .);
    KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) SORT_BY_INIT_PRIORITY(.ctors.*)))
    KEEP(*(.init_array EXCLUDE_FILE(*crtbegin*.o *crtend*.o) .ctors))
    PROVIDE_HIDDEN(__init_array_end = .);
  }}
  .fini_array : {{
    PROVIDE_HIDDEN(__fini_array_start = .);
    KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*) SORT_BY_INIT_PRIORITY(.dtors.*)))
    KEEP(*(.fini_array EXCLUDE_FILE(*crtbegin*.o *crtend*.o) .dtors))
    PROVIDE_HIDDEN(__fini_array_end = .);
  }}
  .ctors : {{ KEEP(*(.ctors)) }}
  .dtors : {{ KEEP(*(.dtors)) }}
  .jcr : {{ KEEP(*(.jcr)) }}
  .data.rel.ro : {{ *(.data.rel.ro .data.rel.ro.*) }}
  .dynamic : {{ *(.dynamic) }}
  .got : {{ *(.got) }}
  {slots if is_bound_now else ""}
  {". = DATA_SEGMENT_RELRO_END(0, .);" if is_paged else ""}
  {"" if is_bound_now else slots}
  .data : {{ *(.data .data.* .gnu.linkonce.d.*) }}
  .sdata : {{
    {"PROVIDE(__global_pointer$ = . + 0x800);" if is_riscv else ""}
    *(.srodata .srodata.*) *(.sdata .sdata.*)
  }}
  {edata} PROVIDE(edata = .);
  . = .;
  {bss}
  .bss : {{
    *(.sbss .sbss.*) *(.dynbss)
    *(.bss .bss.* .gnu.linkonce.b.*) *(COMMON)
  }}
  .lbss : {{ *(.lbss .lbss.*) }}
  .lrodata ALIGN(CONSTANT(MAXPAGESIZE)) : {{ *(.lrodata .lrodata.*) }}
  .ldata ALIGN(CONSTANT(MAXPAGESIZE)) : {{ *(.ldata .ldata.*) }}
  . = ALIGN(8);
  {end} PROVIDE(end = .);
  .comment 0 : {{ *(.comment) }}
}}
"""
