"""size's tables."""

from typing import final

from ourocc.binutils.model import Image, ToolError
from ourocc.binutils.request import Request
from ourocc.elf import constants as elf


@final
class Sizer:
    def __init__(self, request: Request) -> None:
        wanted = request.last("format", "berkeley")
        self.style = wanted[:1].lower()
        if self.style not in ("b", "g", "s"):
            raise ToolError(f"the format '{wanted}' is not supported")
        self.radix = request.last("radix", "10")
        if self.radix not in ("8", "10", "16"):
            raise ToolError(f"the radix is 8, 10 or 16, not '{self.radix}'")
        self.counts_common = request.has("common")
        self.totals = [0, 0, 0]  # text, data and bss
        self.has_heading = False

    def digits(self, value: int) -> str:
        if self.radix == "10":
            return str(value)
        return hex(value) if self.radix == "16" else "0" + format(value, "o")

    def lines(self, image: Image, archive: str, name: str) -> str:
        commons = [symbol.size for symbol in image.symbols if symbol.is_common()]
        common = sum(commons) if self.counts_common else 0
        origin = f" (ex {archive})" if archive else ""
        if self.style == "s":
            return f"{name}  {origin}:\n" + self.each_section(image, common)
        sizes = [0, 0, common]
        for section in image.sections:
            is_constant = self.style == "b" and not section.flags & elf.SHF_WRITE
            is_text = is_constant or section.flags & elf.SHF_EXECINSTR != 0
            if section.is_allocated():
                sizes[0 if is_text else 1 if section.has_contents() else 2] += section.size
        self.totals = [total + size for total, size in zip(self.totals, sizes, strict=True)]
        sums = ["total"] if self.style == "g" else ["oct" if self.radix == "8" else "dec", "hex"]
        heading = "" if self.has_heading else self.row(["text", "data", "bss", *sums], "filename")
        self.has_heading = True
        return heading + self.summary(sizes, name + origin)

    def grand_total(self) -> str:
        return "" if self.style == "s" else self.summary(self.totals, "(TOTALS)")

    def summary(self, sizes: list[int], name: str) -> str:
        total = sum(sizes)
        sums = [format(total, "o" if self.radix == "8" else "d"), format(total, "x")]
        cells = [self.digits(size) for size in sizes]
        return self.row(cells + ([self.digits(total)] if self.style == "g" else sums), name)

    def row(self, cells: list[str], name: str) -> str:
        width, gap = (10, " ") if self.style == "g" else (7, "\t")
        return "".join([cell.rjust(width) + gap for cell in cells]) + name + "\n"

    def each_section(self, image: Image, common: int) -> str:
        shown = [each for each in image.sections if not each.holds_link_relocations()]
        rows = [["section", "size", "addr"]]
        rows += [[each.name, self.digits(each.size), self.digits(each.address)] for each in shown]
        if self.counts_common:
            rows.append(["*COM*", self.digits(common), self.digits(0)])
        rows.append(["Total", self.digits(common + sum([each.size for each in shown])), ""])
        widths = [max([len(row[column]) for row in rows]) for column in range(3)]
        widths[0] = max([0] + [len(row[0]) for row in rows[1:-1]])
        lines = [
            f"{row[0].ljust(widths[0])}   {row[1].rjust(widths[1])}   {row[2].rjust(widths[2])}"
            for row in rows
        ]
        return "".join([line.rstrip() + "\n" for line in lines]) + "\n\n"
