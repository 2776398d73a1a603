"""Program headers, and where each loaded section lies in the file."""

from __future__ import annotations

from librt.strings import BytesWriter
from mypy_extensions import i64

from ourocc.elf import constants as elf
from ourocc.elf.records import align_up, put, put32, signed, unsigned
from ourocc.link.model import OutputSection, Segment
from ourocc.link.script.evaluation import Evaluator
from ourocc.link.state import Link


def make_segments(link: Link, evaluator: Evaluator) -> None:
    loaded = [section for section in link.outputs if section.is_allocated()]
    if link.script.segments:
        link.segments = _described(link, evaluator, loaded)
    else:
        link.segments = _usual(link, evaluator, loaded)
    # Without this one, binutils' strip would add it, and move everything to make room.
    attributes = [each for each in link.outputs if each.kind == elf.SHT_RISCV_ATTRIBUTES]
    if attributes and not any([each.kind == elf.PT_RISCV_ATTRIBUTES for each in link.segments]):
        link.segments.append(Segment(elf.PT_RISCV_ATTRIBUTES, elf.PF_R, attributes[:1]))
    headers: i64 = link.machine.format.header_size + link.machine.format.segment_size * len(
        link.segments
    )
    _place_in_file(link, headers)
    for segment in link.segments:
        if segment.kind != elf.PT_LOAD:
            _measure_other(link, segment, evaluator, headers)
    for segment, description in zip(link.segments, link.script.segments, strict=False):
        if description.load_address is not None:
            segment.load_address = signed(evaluator.number(description.load_address))
    link.header.output = loaded[0] if loaded else None
    _place_thread_pointer(link, [section for section in loaded if section.flags & elf.SHF_TLS])


def _permissions(sections: list[OutputSection]) -> i64:
    flags: i64 = elf.PF_R
    for section in sections:
        flags |= elf.PF_W if section.flags & elf.SHF_WRITE else 0
        flags |= elf.PF_X if section.flags & elf.SHF_EXECINSTR else 0
    return flags


def _is_paged(link: Link) -> bool:
    return not (link.options.on("omagic") or link.options.on("nmagic"))


def _described(link: Link, evaluator: Evaluator, loaded: list[OutputSection]) -> list[Segment]:
    descriptions = link.script.segments
    names = {each.name for each in descriptions}
    first = [each.name for each in descriptions if each.kind == elf.PT_LOAD][:1]
    for section in loaded:
        section.segment_names = section.segment_names or first
        for name in section.segment_names:
            if name not in names and name != "NONE":
                evaluator.fault(f"section '{section.name}' names the unknown segment '{name}'")
    segments: list[Segment] = []
    for description in descriptions:
        members = [section for section in loaded if description.name in section.segment_names]
        flags = (
            _permissions(members)
            if description.flags is None
            else evaluator.number(description.flags) & 0xFFFFFFFF
        )
        segments.append(Segment(description.kind, flags, members))
        segments[-1].has_headers = description.has_headers
    return segments


def _usual(link: Link, evaluator: Evaluator, loaded: list[OutputSection]) -> list[Segment]:
    mapped = [section for section in loaded if section.takes_memory()]
    loads = _loads(link, sorted(mapped, key=lambda section: unsigned(section.load_address)))
    if loads and _is_paged(link):
        first = loads[0].sections[0]
        room = first.address % link.page_size()
        loads[0].has_headers = room >= evaluator.headers_size > 0
        if evaluator.makes_room_for_headers and not loads[0].has_headers:
            loads[:0] = _load_of_headers(link, first, evaluator.headers_size)
    segments: list[Segment] = []
    interpreter = [section for section in loaded if section.name == ".interp"]
    if interpreter:
        segments += [Segment(elf.PT_PHDR, elf.PF_R, [])] if loads[0].has_headers else []
        segments.append(Segment(elf.PT_INTERP, elf.PF_R, interpreter))
    segments += loads
    previous: OutputSection | None = None
    notes: list[list[OutputSection]] = []
    for section in loaded:
        if section.kind == elf.SHT_NOTE:
            if (
                previous is None
                or previous.kind != elf.SHT_NOTE
                or previous.alignment != section.alignment
            ):
                notes.append([])
            notes[-1].append(section)
        previous = section
    groups = [(elf.PT_DYNAMIC, [section for section in loaded if section.kind == elf.SHT_DYNAMIC])]
    groups += [(elf.PT_NOTE, members) for members in notes]
    groups += [
        (elf.PT_TLS, [section for section in loaded if section.flags & elf.SHF_TLS]),
        (
            elf.PT_GNU_PROPERTY,
            [section for section in loaded if section.name == ".note.gnu.property"],
        ),
        (elf.PT_GNU_EH_FRAME, [section for section in loaded if section.name == ".eh_frame_hdr"]),
        (
            elf.PT_GNU_RELRO,
            [section for section in loaded if section.is_relro and section.takes_memory()],
        ),
    ]
    for kind, members in groups:
        if members:
            segments.append(
                Segment(
                    kind, _permissions(members) if kind == elf.PT_DYNAMIC else elf.PF_R, members
                )
            )
    flags = elf.PF_R | elf.PF_W | int(link.has_executable_stack)
    segments.append(Segment(elf.PT_GNU_STACK, flags, []))
    return segments


def _load_of_headers(link: Link, first: OutputSection, size: i64) -> list[Segment]:
    """For when they share no page with a section. Start-up code and the unwinder read them."""
    page = link.page_size()
    distance = first.address % page + align_up(size, page)
    if min(unsigned(first.address), unsigned(first.load_address)) < int(distance):
        return []
    segment = Segment(elf.PT_LOAD, elf.PF_R, [])
    segment.has_headers, segment.alignment = True, page
    segment.address, segment.load_address = first.address - distance, first.load_address - distance
    return [segment]


def _loads(link: Link, sections: list[OutputSection]) -> list[Segment]:
    """Neighbours share a segment if they have the same permissions, or share a page anyway."""
    page = link.page_size()
    loads: list[Segment] = []
    last: OutputSection | None = None
    for section in sections:
        flags = _permissions([section]) | (elf.PF_W if link.options.on("omagic") else 0)
        is_apart = True
        if (
            last is not None
            and section.load_address - section.address == last.load_address - last.address
        ):
            end = last.address + last.size
            if section.address & -page == (end - 1) & -page:
                is_apart = False
            elif section.address >= end and _is_one_block(last, section):
                is_apart = False
            elif 0 <= section.address - end <= align_up(end, page) + page - end:
                differences = flags ^ loads[-1].flags
                if not link.options.on("separate-code", True):
                    differences &= elf.PF_W
                is_apart = differences != 0 or (
                    last.kind == elf.SHT_NOBITS and section.kind != last.kind
                )
        if is_apart:
            loads.append(Segment(elf.PT_LOAD, 0, []))
        loads[-1].sections.append(section)
        loads[-1].flags |= flags
        last = section
    loads.sort(key=lambda segment: unsigned(segment.sections[0].address))
    return loads


def _is_one_block(last: OutputSection, section: OutputSection) -> bool:
    """The loader copies or protects these as a whole, so they can have no hole between them."""
    return last.flags & section.flags & elf.SHF_TLS != 0 or (last.is_relro and section.is_relro)


def _place_in_file(link: Link, headers: i64) -> None:
    """A segment's offset and address must agree modulo the page size."""
    for section in link.outputs:
        section.offset = -1
    end = headers
    for segment in link.segments:
        if segment.has_headers and not segment.sections and not link.script.segments:
            link.header.address = segment.address
            segment.size = segment.file_size = headers
    loads = [
        segment for segment in link.segments if segment.kind == elf.PT_LOAD and segment.sections
    ]
    for segment in sorted(loads, key=lambda segment: not segment.has_headers):
        first = segment.sections[0]
        alignment = max([int(section.alignment) for section in segment.sections])
        page: i64 = link.page_size() if _is_paged(link) else alignment
        segment.alignment = max(page, alignment)
        offset = end + ((first.address - end) & (segment.alignment - 1))
        if segment.has_headers:
            offset = end + ((first.address - end) & (page - 1))
        before = offset if segment.has_headers else 0
        segment.offset = offset - before
        segment.address, segment.load_address = first.address - before, first.load_address - before
        if segment.has_headers:
            link.header.address = segment.address
        segment.file_size = segment.size = before
        for section in segment.sections:
            start = section.address - segment.address
            if section.kind != elf.SHT_NOBITS:  # in an overlay, they differ
                start = max(section.load_address - segment.load_address, segment.file_size)
            if section.offset < 0:
                section.offset = segment.offset + start
            if section.takes_memory():
                segment.size = max(segment.size, start + section.size)
            if section.kind != elf.SHT_NOBITS:
                segment.file_size = max(segment.file_size, start + section.size)
        end = max(end, segment.offset + segment.file_size)
    for section in link.outputs:
        is_in_segment = section.is_allocated() or section.kind == elf.SHT_RISCV_ATTRIBUTES
        if not is_in_segment or section.offset >= 0:
            continue
        if section.flags & elf.SHF_TLS and not section.takes_memory():
            section.offset = _offset_of_thread_zeros(section, loads)
        if section.offset < 0:  # a script left it out of every segment
            section.offset = align_up(end, min(section.alignment, 4096))
            if section.kind != elf.SHT_NOBITS:
                end = section.offset + section.size


def _offset_of_thread_zeros(section: OutputSection, loads: list[Segment]) -> i64:
    """.tbss is in no load, but tools expect its offset to be that of the data around it."""
    for load in loads:
        if load.flags & elf.PF_W and section.address - load.address <= load.size:
            return load.offset + section.address - load.address
    return -1


def _measure_other(link: Link, segment: Segment, evaluator: Evaluator, headers: i64) -> None:
    format = link.machine.format
    if segment.kind == elf.PT_PHDR:
        segment.offset, segment.alignment = format.header_size, format.word
        segment.address = segment.load_address = link.header.address + format.header_size
        segment.size = segment.file_size = headers - format.header_size
    elif segment.kind == elf.PT_GNU_STACK:
        segment.size, segment.alignment = link.options.sizes.get("stack-size", 0), 16
    elif segment.sections:
        first = segment.sections[0]
        segment.offset, segment.address, segment.load_address = (
            first.offset,
            first.address,
            first.load_address,
        )
        for section in segment.sections:
            segment.size = max(segment.size, section.address + section.size - first.address)
            segment.alignment = max(segment.alignment, section.alignment)
            if section.kind != elf.SHT_NOBITS:
                segment.file_size = segment.size
    if segment.kind == elf.PT_RISCV_ATTRIBUTES:
        segment.size = 0
    if segment.kind == elf.PT_GNU_RELRO and evaluator.relro_end:
        # The loader protects whole pages only, and they must be mapped.
        for load in link.segments:
            if load.kind == elf.PT_LOAD and 0 <= segment.address - load.address < load.size:
                end = min(signed(evaluator.relro_end), align_up(load.address + load.size, 4096))
                segment.size, segment.alignment = max(0, end - segment.address), 1
                segment.file_size = min(
                    segment.size, load.address + load.file_size - segment.address
                )


def _place_thread_pointer(link: Link, block: list[OutputSection]) -> None:
    if not block:
        return
    tables = link.tables
    start, alignment = block[0].address, max([int(section.alignment) for section in block])
    tables.block.address, tables.block.output = start, block[0]
    if link.machine.tls_is_below:
        tables.thread_pointer = align_up(block[-1].address + block[-1].size, alignment)
    else:
        tables.thread_pointer = start - align_up(link.machine.tls_control_size, alignment)


def check_segments(link: Link) -> None:
    """The loader maps each load over whatever was there."""
    loads = [each for each in link.segments if each.kind == elf.PT_LOAD and each.size]
    everything = elf.PF_R | elf.PF_W | elf.PF_X
    if any([each.flags == everything for each in loads]):
        if link.options.on("warn-rwx-segments", True):
            link.caution("error-rwx-segments", "a loaded segment can be both written and executed")
    if not link.options.on("check-sections", True):
        return
    is_ours = not link.script.segments
    page = int(link.page_size()) if is_ours and _is_paged(link) else 1
    # Loads that are stored apart from where they run, as overlays are, can clash only there.
    loads.sort(key=lambda each: (int(each.load_address - each.address), unsigned(each.address)))
    for lower, upper in zip(loads, loads[1:], strict=False):
        start = unsigned(upper.address)
        if lower.load_address - lower.address == upper.load_address - upper.address:
            if unsigned(lower.address) + int(lower.size) > start - start % page:
                fault = f"the segments at {hex(unsigned(lower.address))} and {hex(start)} overlap"
                link.error(fault) if is_ours else link.warn(fault)


def program_headers(link: Link) -> bytes:
    word = link.machine.format.word
    out = BytesWriter()
    for segment in link.segments:
        put32(out, segment.kind)
        if word == 8:
            put32(out, segment.flags)
        for field in (
            segment.offset,
            segment.address,
            segment.load_address,
            segment.file_size,
            segment.size,
        ):
            put(out, field, word)
        if word == 4:
            put32(out, segment.flags)
        put(out, segment.alignment, word)
    return out.getvalue()
