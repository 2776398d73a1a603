"""The intrinsics that each row of rows.txt stands for."""

import re
from dataclasses import dataclass, replace

from avx512.macros import (
    COUNT,
    IMMEDIATE,
    INTEGERS,
    POINTER,
    ROUNDING,
    SAE,
    Header,
    Parameter,
    Statement,
)

LENGTHS = (128, 256, 512)
_BITS = {"b": 8, "w": 16, "d": 32, "q": 64, "S": 32, "D": 64}


@dataclass(frozen=True)
class Vector:
    lane: str
    length: int

    @property
    def bits(self) -> int:
        return _BITS[self.lane]

    @property
    def prefix(self) -> str:
        return "_mm_" if self.length == 128 else f"_mm{self.length}_"

    @property
    def suffix(self) -> str:
        return f"p{self.lane.lower()}" if self.lane in "SD" else f"epi{self.bits}"

    @property
    def mask(self) -> Parameter:
        return Parameter("k", f"__mmask{max(8, self.length // self.bits)}")

    def spell(self, text: str) -> str:
        text = text.replace("*", self.suffix).replace("#", str(self.bits))
        return text.replace("@", self.lane.lower()).replace("%", "f" if self.lane in "SD" else "i")

    def type(self, kind: str = "v") -> str:
        lengths = {"h": max(128, self.length // 2), "x": 128, "y": 256}
        letter = {"S": "f", "D": "d"}.get(self.lane, "i") if kind[-1] == "v" else kind[-1]
        return f"__m{lengths.get(kind[0], self.length)}{letter.replace('f', '')}"

    def parameter(self, name: str, kind: str) -> Parameter:
        if kind == "m":
            return Parameter(name, POINTER, self.type())
        others = {"n": IMMEDIATE, "k": self.mask.type, **INTEGERS}
        return Parameter(name, others.get(kind) or self.type(kind))


def add_row(header: Header, row: str) -> None:
    name, instruction, lanes, signature, *flags = row.split()
    result_kind, _, kinds = signature.partition("=")
    lengths = [each for each in LENGTHS if str(each) in flags] or LENGTHS
    for lane in lanes:
        for length in [128] if "scalar" in flags else lengths:
            vector = Vector(lane, length)
            sources = [vector.parameter("abce"[n], kind) for n, kind in enumerate(kinds.split(","))]
            family = Family(header, vector, vector.spell(name), vector.spell(instruction), flags)
            family.add(vector.parameter("r", result_kind), sources)


@dataclass
class Family:
    header: Header
    vector: Vector
    name: str
    instruction: str
    flags: list[str]
    rounding: Parameter | None = None

    def add(self, result: Parameter, sources: list[Parameter]) -> None:
        flags, name = self.flags, self.name
        self.forms(result, sources)
        if ("er" in flags or "sae" in flags) and ("scalar" in flags or self.vector.length == 512):
            is_conversion = name.startswith("cvt")
            rounded = re.sub("^cvtt?" if is_conversion else "^[^_]+", r"\g<0>_round", name)
            mode = Parameter("mode", ROUNDING if "er" in flags else SAE)
            others = [flag for flag in flags if flag != "old"]
            replace(self, name=rounded, flags=others, rounding=mode).forms(result, sources)
        if re.match("vps(ll|rl|ra)[wdq]$", self.instruction):
            by_number = replace(self, name=name.replace("_", "i_"))
            by_number.forms(result, [sources[0], Parameter("b", COUNT)])
        if name.startswith("load"):
            self.store(name.replace("load", "store"), self.vector.type())
        elif "store" in flags:
            joint = "_storeu_" if name.startswith("cvt") else "storeu_"
            self.store(name.replace("_", joint), result.type)

    def define(self, form: str, parameters: list[Parameter], statement: Statement) -> None:
        parameters = parameters + ([self.rounding] if self.rounding else [])
        self.header.instruction(self.vector.prefix + form + self.name, parameters, statement)

    def forms(self, result: Parameter, sources: list[Parameter]) -> None:
        flags, mask = self.flags, self.vector.mask
        is_into = "into" in flags
        plain = Statement(self.instruction, sources, result)
        if is_into:
            plain = Statement(self.instruction, sources[1:], sources[0], is_merged=True)
        if "masked" not in flags and not ("old" in flags and self.vector.length < 512):
            self.define("", sources, self.unmasked(plain, sources))
        if "plain" in flags:
            return
        masked = replace(plain, mask=mask)
        if result.is_mask:
            self.define("mask_", [mask, *sources], masked)
            return
        kept = sources if is_into else [result, *sources]
        self.define("mask_", [kept[0], mask, *kept[1:]], replace(masked, is_merged=True))
        self.define("maskz_", [mask, *sources], replace(masked, zeroes=True))
        if "213" in self.instruction:
            self.define("mask3_", [*sources, mask], replace(self.into_addend(sources), mask=mask))
        elif "permt2" in self.instruction:
            a, index, b = sources
            other = Statement(
                self.instruction.replace("t2", "i2"), [a, b], index, mask, False, True
            )
            self.into_index([a, index, mask, b], other)

    def unmasked(self, plain: Statement, sources: list[Parameter]) -> Statement:
        if "213p" in self.instruction:  # a loop sums into the addend
            return self.into_addend(sources)
        if self.instruction.startswith("vpdp") and self.vector.length < 512:
            either = replace(plain, instruction="%^" + self.instruction)
            vex = replace(plain, instruction="%{vex%} " + self.instruction)
            replace(self, name=self.name.replace("_", "_avx_")).define("", sources, vex)
            return either
        return plain

    def into_addend(self, sources: list[Parameter]) -> Statement:
        instruction = self.instruction.replace("213", "231")
        return Statement(instruction, sources[:2], sources[2], is_merged=True)

    def into_index(self, parameters: list[Parameter], statement: Statement) -> None:
        """The indices are integers, whatever the result is."""
        name = f"{self.vector.prefix}mask2_{self.name}"
        self.header.instruction("__" + name.lstrip("_"), parameters, statement)
        call = f"(({self.vector.type()})__{name.lstrip('_')}(__VA_ARGS__))"
        self.header.expression(name, "...", call)

    def store(self, name: str, pointee: str) -> None:
        place, mask = Parameter("p", "void *", pointee), self.vector.mask
        value = Parameter("a", self.vector.type())
        statement = Statement(self.instruction, [value], place, mask)
        replace(self, name=name).define("mask_", [place, mask, value], statement)
