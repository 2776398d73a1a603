"""Runs inside gdb: reads the marks in stops.json, and writes what it sees there to seen.json."""

import json
from pathlib import Path

import gdb

_HITS = (1, 12)  # the visits to a mark at which to look
_FRAMES = 4
_MEMBERS = 8
_NUMBERS = (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR, gdb.TYPE_CODE_BOOL, gdb.TYPE_CODE_ENUM)


class Watcher:
    def __init__(self) -> None:
        self.visits: dict[int, int] = {}
        self.seen: dict[str, list[object]] = {}
        self.regions: list[tuple[int, int, str]] = []

    def look(self, number: int) -> None:
        self.regions = []
        for line in Path(f"/proc/{gdb.selected_inferior().pid}/maps").read_text().splitlines():
            words = line.split()
            start, end = words[0].split("-")
            self.regions.append((int(start, 16), int(end, 16), words[-1]))
        frames: list[object] = []
        frame: gdb.Frame | None = gdb.newest_frame()
        while frame is not None and len(frames) < 2 * _FRAMES:
            if frame.function() is not None and frame.type() != gdb.TAILCALL_FRAME:
                frames.append([frame.name(), frame.find_sal().line, self.variables(frame)])
            frame = frame.older()
        self.seen[f"{number}.{self.visits[number]}"] = frames

    def variables(self, frame: gdb.Frame) -> dict[str, dict[str, str]]:
        """Those that have been declared by this line. Each is a member's name and its value."""
        found: dict[str, dict[str, str]] = {}
        block: gdb.Block | None = frame.block()
        while block is not None:
            for symbol in block:
                is_local = symbol.is_variable and symbol.addr_class != gdb.SYMBOL_LOC_STATIC
                if symbol.is_argument or (is_local and symbol.line < frame.find_sal().line):
                    found[f"{symbol.name}:{symbol.line}"] = self.members(symbol, frame)
            block = None if block.function is not None else block.superblock
        return found

    def members(self, symbol: gdb.Symbol, frame: gdb.Frame) -> dict[str, str]:
        shown: dict[str, str] = {}
        try:
            pending = [("", symbol.value(frame))]
        except gdb.error:
            return shown
        while pending and len(shown) < _MEMBERS:
            name, value = pending.pop()
            type = value.type.strip_typedefs()
            try:
                if type.code == gdb.TYPE_CODE_STRUCT:
                    pending += [(f"{name}.{each.name}", value[each]) for each in type.fields()]
                elif type.code == gdb.TYPE_CODE_PTR:
                    shown[name] = self.pointer(int(value))
                elif type.code == gdb.TYPE_CODE_FLT:
                    shown[name] = repr(float(value))
                elif type.code in _NUMBERS:
                    shown[name] = str(int(value))
            except gdb.error:  # optimised out
                continue
        return shown

    def pointer(self, address: int) -> str:
        """Only the heap is laid out alike in all builds."""
        for start, end, name in self.regions:
            if start <= address < end:
                return f"heap+{address - start}" if name == "[heap]" else "elsewhere"
        return hex(address)


class Stop(gdb.Breakpoint):
    def __init__(self, watcher: Watcher, address: int, mark: int) -> None:
        super().__init__(f"*{address}", internal=True)
        self.watcher = watcher
        self.mark = mark


def main() -> None:
    watcher, hit = Watcher(), list[Stop]()

    def note(event: gdb.StopEvent) -> None:
        if isinstance(event, gdb.BreakpointEvent):
            hit.extend(each for each in event.breakpoints if isinstance(each, Stop))

    gdb.events.stop.connect(note)
    gdb.execute("set breakpoint always-inserted on")
    for address, mark in json.loads(Path("stops.json").read_text()):
        Stop(watcher, address, mark)
    gdb.execute("run", to_string=True)
    while hit:
        stop = hit.pop()
        visits = watcher.visits[stop.mark] = watcher.visits.get(stop.mark, 0) + 1
        if visits in _HITS:
            watcher.look(stop.mark)
        if visits >= _HITS[-1]:
            stop.delete()
        gdb.execute("continue", to_string=True)
    Path("seen.json").write_text(json.dumps(watcher.seen))


main()
