"""Places a linked file's segments anew, round the sections that they have left.

No address changes. A segment moves in the file only by a multiple of its alignment, and keeps its
sizes unless one of its sections has gone or changed.
"""

from typing import Final

from ourocc.binutils.model import LARGEST, Image, Section, Segment, ToolError
from ourocc.elf import constants as elf

_PAGE: Final = 4096


def place_segments(image: Image, header_size: int, table_size: int) -> dict[Section, int]:
    """Updates the segments, and gives the offsets of the sections that they load."""
    if image.has_moved_segment_table:
        raise ToolError("program headers that do not follow the file's header are not supported")
    present = set(image.sections)
    end = header_size + table_size
    for segment in image.segments:
        _fit(segment, present, end)
    loads = [segment for segment in image.segments if segment.kind == elf.PT_LOAD]
    offsets: dict[Section, int] = {}
    for segment in sorted(loads, key=lambda each: each.offset):
        old = segment.offset
        if old > header_size or not segment.file_size:
            step = max(segment.alignment, _PAGE)
            segment.offset = end + (old - end) % step if segment.file_size else old % step
        for section in segment.sections:
            offsets[section] = segment.offset + min(
                _distance(segment, section, old), segment.file_size
            )
        end = max(end, segment.offset + segment.file_size if segment.file_size else 0)
    _check_overlap(offsets, header_size + table_size)
    for section in image.sections:
        # Empty sections and zeroed thread-local ones belong to no segment, but lie in one.
        if section.is_allocated() and section not in offsets:
            for segment in loads:
                inside = section.address - segment.address
                is_blank = not section.size or not section.has_contents()
                if is_blank and 0 <= inside <= segment.memory_size:
                    offsets[section] = segment.offset + min(inside, segment.file_size)
    for segment in image.segments:
        if segment.kind == elf.PT_PHDR:
            segment.address += header_size - segment.offset
            segment.load_address += header_size - segment.offset
            segment.offset, segment.file_size = header_size, table_size
            segment.memory_size = table_size
        elif segment.kind != elf.PT_LOAD and segment.sections:
            first = segment.sections[0]
            lead = _distance(segment, first, segment.offset)
            for section in segment.sections:
                if section not in offsets:  # such as RISC-V's attributes
                    offsets[section] = end + -end % section.alignment
                    end = offsets[section] + len(section.data)
            segment.offset = max(0, offsets[first] - lead)
    return offsets


def _distance(segment: Segment, section: Section, start: int) -> int:
    """From the segment's start, which is at offset `start`. Overlays share their addresses."""
    was_empty = section.offset < 0 or not section.has_contents()
    return section.address - segment.address if was_empty else section.offset - start


def _fit(segment: Segment, present: set[Section], headers_end: int) -> None:
    before = segment.sections
    loads = segment.kind == elf.PT_LOAD
    sections = [each for each in before if each in present and (each.is_allocated() or not loads)]
    segment.sections = sections
    if [(each.kind, each.size) for each in sections] == segment.shapes:
        return
    has_headers = loads and segment.offset < headers_end and segment.file_size > 0
    if not sections and not has_headers:
        segment.kind = elf.PT_NULL
        segment.offset = segment.file_size = segment.memory_size = 0
        return
    if not has_headers and sections[0] is not before[0] and segment.kind != elf.PT_TLS:
        lead = min([_distance(segment, each, segment.offset) for each in sections])
        segment.offset += lead
        segment.address += lead
        segment.load_address += lead
        segment.memory_size -= lead
    segment.file_size = memory_size = headers_end - segment.offset if has_headers else 0
    for section in sections:
        end = _distance(segment, section, segment.offset) + section.size
        if section.has_contents():
            segment.file_size = max(segment.file_size, end)
        if section.is_allocated():
            memory_size = max(memory_size, end)
    if segment.file_size > sum([len(each.data) for each in sections]) + LARGEST:
        raise ToolError("a segment would have gaps of over 4 GiB")
    if segment.kind != elf.PT_GNU_RELRO:  # which reaches to the end of its page
        segment.memory_size = memory_size


def _check_overlap(offsets: dict[Section, int], end: int) -> None:
    for section in sorted(offsets, key=lambda each: offsets[each]):
        if section.data:
            if offsets[section] < end:
                raise ToolError(f"section '{section.name}' overlaps what comes before it")
            end = offsets[section] + section.size
