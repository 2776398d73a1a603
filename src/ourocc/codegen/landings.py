"""The table that tells an unwinder where to resume a call that has cleanups to run."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.asm.instructions import Label
from ourocc.asm.streamer import Streamer

_RELATIVE: Final = 0x1B  # the encoding of a pointer as a signed 32-bit distance
_INDIRECT: Final = 0x80
_HEADER: Final = b"\xff\xff\x01"  # no other base, no types, and LEB128 numbers


@final
class LandingTable:
    """Make one just after the function's frame description begins."""

    def __init__(self, streamer: Streamer, function: Label) -> None:
        self.streamer = streamer
        self.function = function
        self.calls: list[tuple[Label, Label, Label]] = []  # start, end, and where it lands
        self.personality, self.table = streamer.temporary(), streamer.temporary()
        streamer.cfi_handler(self.personality, _RELATIVE | _INDIRECT, self.table, _RELATIVE)

    def emit(self, word_size: i64) -> None:
        streamer = self.streamer
        streamer.section(".data.rel.ro", "aw")
        streamer.align(word_size)
        streamer.define(self.personality)
        streamer.address(word_size, streamer.named("__gcc_personality_v0"))
        first, last = streamer.temporary(), streamer.temporary()
        streamer.section(".gcc_except_table", "a", "progbits")
        streamer.define(self.table)
        streamer.data(_HEADER)
        streamer.distance(last, first)
        streamer.define(first)
        for start, end, landing in self.calls:
            streamer.distance(start, self.function)
            streamer.distance(end, start)
            streamer.distance(landing, self.function)
            streamer.data(b"\0")  # no action but the cleanup
        streamer.define(last)
