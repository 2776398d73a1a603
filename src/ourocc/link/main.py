"""The linker's one entry, and the order of its passes."""

from __future__ import annotations

from typing import Final, final

from ourocc.base.diagnostics import Diagnostics
from ourocc.elf.constants import EM_RISCV
from ourocc.elf.records import encode_name
from ourocc.link import binding, notes, versions
from ourocc.link.dynamic import Dynamic
from ourocc.link.garbage import collect_garbage
from ourocc.link.layout import Layout
from ourocc.link.loader import Loader, Optimiser, Supplier
from ourocc.link.machines.choice import EMULATIONS
from ourocc.link.merging import merge_sections
from ourocc.link.model import Blob, LinkError, Recall
from ourocc.link.options import VERSION_BANNER, Options, usage
from ourocc.link.output import Writer
from ourocc.link.placement import Placer, reverse_old_constructors
from ourocc.link.reports import check_symbols
from ourocc.link.scanning import scan_relocations
from ourocc.link.script.default import default_script
from ourocc.link.script.reader import Reader
from ourocc.link.script.tokens import Tokens
from ourocc.link.script.tree import VersionNode
from ourocc.link.slots import SlotWriter
from ourocc.link.state import Link
from ourocc.link.unwinding import Unwinding

_MAX_ROUNDS: Final = 30


@final
class Result:
    """The linker writes nothing itself."""

    def __init__(self) -> None:
        self.path = "a.out"
        self.pieces: list[bytes] = []  # of the output; none after an error, or for a question
        self.is_executable = True
        self.inputs: list[str] = []
        self.other_files: list[tuple[str, bytes]] = []
        self.printed = ""  # for standard output
        self.workings: object = None  # they live as long as this does


def link(
    arguments: list[str], diagnostics: Diagnostics, supplier: Supplier | None = None
) -> Result:
    """Link as GNU ld would with these arguments. Faults are reported to `diagnostics`."""
    result = Result()
    try:
        options = Options(arguments)
        if not _answer(options, result):
            _link_with_recalls(options, diagnostics, supplier or Supplier(), result)
    except LinkError as error:
        diagnostics.error(0, str(error))
    return result


def _answer(options: Options, result: Result) -> bool:
    """Returns whether that was all that was asked."""
    if options.on("help"):
        result.printed = usage(EMULATIONS)
        return True
    is_verbose = options.on("verbose")
    if not (is_verbose or options.on("v") or options.on("V") or options.on("version")):
        return False
    result.printed = VERSION_BANNER + "\n"
    if is_verbose or options.on("V"):
        result.printed += "\n   ".join(["  Supported emulations:", *EMULATIONS.split()]) + "\n"
    if is_verbose:
        rule = "=" * 50 + "\n"
        result.printed += (
            f"using internal linker script:\n{rule}{default_script(options, 0x400000, False)}{rule}"
        )
    return options.on("version") or not options.inputs


def _link_with_recalls(
    options: Options, diagnostics: Diagnostics, supplier: Supplier, result: Result
) -> None:
    """Where GNU ld fails because a library comes before its users, begin again and keep it.

    Link-time optimisation begins again too, with the code that it has made.
    """
    recalled: set[str] = set()
    contents: dict[tuple[str, bool], bytes] = {}
    reports, errors = len(diagnostics.reports), diagnostics.error_count
    while True:
        loader = Loader(options, diagnostics, supplier)
        loader.recalled, loader.contents = recalled, contents
        try:
            _link(loader, result)
            return
        except Recall as recall:
            recalled |= recall.sonames
            del diagnostics.reports[reports:]
            diagnostics.error_count = errors


def _link(loader: Loader, result: Result) -> None:
    link = loader.load_all()
    script, options, diagnostics = link.script, link.options, link.diagnostics
    format = options.last("oformat", script.format)
    if format not in ("", "binary", link.machine.format_name):
        raise LinkError(f"the output format '{format}' is not supported for {link.machine.name}")
    result.path = options.last("output") or script.output or "a.out"
    result.inputs = loader.paths
    result.is_executable = not options.is_relocatable
    if not script.has_sections:
        entry, own = script.entry, script.commands
        script.commands = []
        text = default_script(
            options, link.machine.base_address, link.machine.format.machine == EM_RISCV
        )
        Reader(script, Tokens("(default script)", text), loader).read(0)
        script.entry, script.commands = entry or script.entry, own + script.commands

    errors = diagnostics.error_count
    optimiser: Optimiser | None = None
    if not options.is_relocatable and any([file.ir is not None for file in link.objects]):
        optimiser = loader.supplier.optimiser()
    if optimiser is not None:
        optimiser.amend(link)
    passes = _Passes(link, optimiser)
    result.workings = loader, passes
    pieces = passes.run()
    result.printed += "".join(link.printed)
    if options.last("Map") or options.on("print-map") or options.on("cref"):
        from ourocc.link.map_file import cross_references, link_map, map_path

        text = link_map(link) if options.last("Map") or options.on("print-map") else ""
        text += cross_references(link) if options.on("cref") else ""
        if options.last("Map", "-") == "-":
            result.printed += text
        else:
            result.other_files.append(
                (map_path(options.last("Map"), result.path), encode_name(text))
            )
    if pieces and (diagnostics.error_count == errors or options.on("noinhibit-exec")):
        result.pieces = pieces
        if options.last("dependency-file"):
            paths = [path.replace(" ", "\\ ") for path in dict.fromkeys(loader.paths)]
            rules = [f"{result.path}: {' '.join(paths)}", *[path + ":" for path in paths]]
            result.other_files.append(
                (options.last("dependency-file"), encode_name("\n\n".join(rules) + "\n"))
            )


@final
class _Passes:
    def __init__(self, link: Link, optimiser: Optimiser | None) -> None:
        self.link = link
        self.optimiser = optimiser
        self.is_final = not link.options.is_relocatable
        self.dynamic = Dynamic(link)
        self.slots = SlotWriter(link, self.dynamic.section)
        self.unwinding = Unwinding(link)
        self.versions: list[VersionNode] = []
        self.build_id: Blob | None = notes.build_id_note(link.options)

    def run(self) -> list[bytes]:
        """The output, in pieces; none if an error came too early."""
        link, options = self.link, self.link.options
        errors = link.diagnostics.error_count
        placer = self.resolve()
        self.select(placer)

        # Scanning must know which of the script's symbols are absolute, which takes a layout.
        layout = Layout(link)
        if self.is_final:
            layout.settle()
            scan_relocations(link)
            self.write_tables(True)
        if link.diagnostics.error_count > errors and not options.on("noinhibit-exec"):
            return []
        for chunk in link.synthetic:
            if chunk.size:
                placer.match(chunk)
        placer.place_orphans()
        self.lay_out(layout)
        if link.diagnostics.error_count > errors and not options.on("noinhibit-exec"):
            return []

        if link.is_dynamic:
            self.dynamic.write_symbols()
        if self.unwinding.index.size:
            self.unwinding.write_index()
        is_raw = options.last("oformat", link.script.format) == "binary"
        pieces = Writer(link).raw_image() if is_raw else Writer(link).file()
        if self.build_id is not None:
            notes.stamp_build_id(options, self.build_id, pieces)
        return [b"", *pieces]

    def resolve(self) -> Placer:
        link = self.link
        if self.is_final:
            link.symbols.bind_versioned(link.objects)
            link.is_dynamic = link.options.is_pic or bool(link.libraries)
        binding.allocate_commons(link)
        notes.collect_sections(link)
        placer = Placer(link)
        for section in link.sections:
            placer.match(section)
        binding.declare_script_symbols(link)
        if self.is_final:
            binding.declare_linker_symbols(link, self.dynamic.section, self.unwinding.index)
        if link.is_dynamic:
            self.versions = versions.assign_versions(link)
            binding.mark_dynamic_symbols(link)
            binding.declare_version_symbols(link, self.versions)
        check_symbols(link)
        return placer

    def select(self, placer: Placer) -> None:
        link = self.link
        self.unwinding.read()
        if link.options.on("gc-sections"):
            self.unwinding.note_needs()
            collect_garbage(link, None)
        elif self.optimiser is not None:
            self.unwinding.note_needs()
            collect_garbage(link, self.optimiser.droppable(link))
        if self.optimiser is not None and not link.diagnostics.error_count:
            self.optimiser.optimise(link)
        placer.place_orphans()
        link.sections = [section for section in link.sections if section.is_live]
        if self.is_final:
            merge_sections(link)
            reverse_old_constructors(link)
        if link.options.last("icf", "none") == "none":
            self.unwinding.rebuild()
        else:
            from ourocc.link.folding import Folding

            folding = Folding(link)
            folding.drop_copies(self.unwinding)
            self.unwinding.rebuild()
            folding.move_symbols()
        if self.build_id is not None:
            link.synthetic.append(self.build_id)

    def write_tables(self, is_first: bool) -> None:
        link, dynamic, slots = self.link, self.dynamic, self.slots
        slots.write()
        if is_first:
            link.synthetic += slots.chunks()
            if link.is_dynamic:
                dynamic.prepare(self.versions, slots.packed.size > 0)
                link.synthetic += dynamic.chunks()
                for table in [*slots.relocation_tables(), slots.plt_relocations]:
                    table.linked = dynamic.table
        if link.is_dynamic:
            dynamic.write_tags(slots)

    def lay_out(self, layout: Layout) -> None:
        """Veneers, shortened calls and packed relocations depend on addresses, and move them."""
        for round in range(_MAX_ROUNDS):
            layout.settle()
            if not self.is_final:
                break
            if not self.link.machine.adjust_code(self.link, round):
                size = self.slots.packed.size
                self.write_tables(False)
                if self.slots.packed.size == size:
                    break
        else:
            raise LinkError("the layout never settles")
        if self.link.options.on("print-memory-usage"):
            from ourocc.link.map_file import memory_usage

            self.link.printed.append(memory_usage(layout))
        layout.check()
        self.slots.check_extent()
