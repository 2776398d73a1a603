"""An intrinsic as a macro around one `asm` statement, and the header that holds such macros.

A mask is an integer. It is moved through %k1, in which the compiler never keeps anything.
"""

import re
from dataclasses import dataclass, field

INTEGERS = {"i32": "int", "u32": "unsigned", "i64": "long long", "u64": "unsigned long long"}
IMMEDIATE, COUNT, ROUNDING, SAE = "immediate", "count", "rounding", "sae"
POINTER = "const void *"


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str  # C's, or one of the kinds above
    pointee: str = ""  # the vector that a pointer leads to

    @property
    def local(self) -> str:
        return f"__z_{self.name}"

    @property
    def is_mask(self) -> bool:
        return self.type.startswith("__mmask")


@dataclass
class Statement:
    """One instruction, with the moves of its masks."""

    instruction: str
    sources: list[Parameter]  # in Intel's order
    result: Parameter
    mask: Parameter | None = None
    zeroes: bool = False
    is_merged: bool = False  # the result is read too
    operands: list[str] = field(default_factory=list)

    def text(self, rounding: Parameter | None) -> str:
        count = next((each for each in self.sources if each.type == COUNT), None)
        if count is None:
            return self.with_sources(self.sources, rounding)
        # A shift is by an immediate if it can be.
        constant = self.with_sources([self.sources[0], Parameter(count.local, IMMEDIATE)], None)
        by_vector = self.with_sources([self.sources[0], Parameter("by", "__m128i")], None)
        return (
            f"if (__builtin_constant_p({count.local}) && {count.local} < 256) {constant} else "
            f"{{ __m128i __z_by = _mm_cvtsi32_si128((int){count.local}); {by_vector} }}"
        )

    def with_sources(self, sources: list[Parameter], rounding: Parameter | None) -> str:
        result, self.operands = self.result, []
        load = store = ""
        leading: list[str] = []  # a rounding mode follows these
        others: list[str] = []
        immediates = [each.name for each in sources if each.type == IMMEDIATE]
        if immediates:
            value = f"({immediates[0]})" + "".join(f" | ({each}) << 2" for each in immediates[1:])
            leading.append(self.input(f'"i"(({value}) & 255)'))
        for source in reversed([each for each in sources if each.type != IMMEDIATE]):
            if source.is_mask:
                load = self.load(source)
                others.append("%%k1")
            elif source.pointee:
                others.append(self.input(f'"m"(*(const {source.pointee}_u *){source.local})'))
            elif source.type in INTEGERS.values():
                leading.append(self.input(f'"r"({source.local})'))
            else:
                others.append(self.input(f'"x"({source.local})'))
        last = "%0"
        if result.is_mask:
            last, store = "%%k1", f"; kmov{_letter(result)} %%k1, %0"
            output = f'"=" {_holder(result)}({result.local})'
        elif result.pointee:
            output = f'"+m"(*({result.pointee}_u *){result.local})'
        else:
            holder = "r" if result.type in INTEGERS.values() else "x"
            output = f'"{"+" if self.is_merged else "="}{holder}"({result.local})'
        if self.mask is not None:
            load = self.load(self.mask)
            last += "%{%%k1%}" + "%{z%}" * self.zeroes
        head = f'"{load}" "{self.instruction}" " {"".join(each + ", " for each in leading)}"'
        tail = f'"{", ".join([*others, last])}{store}" : {output} : {", ".join(self.operands)}'
        if rounding is None:
            return f"__asm__({head} {tail});"
        chooser = "__ROUNDING" if rounding.type == ROUNDING else "__SUPPRESSING"
        return f"{chooser}({rounding.name}, {head}, {tail})"

    def input(self, operand: str) -> str:
        self.operands.append(operand)
        return f"%{len(self.operands)}"

    def load(self, mask: Parameter) -> str:
        value = mask.local if mask.type == "__mmask64" else f"(unsigned){mask.local}"
        return f"kmov{_letter(mask)} {self.input(f'{_holder(mask)}({value})')}, %%k1; "


def _letter(mask: Parameter) -> str:
    return {"__mmask32": "d", "__mmask64": "q"}.get(mask.type, "w")


def _holder(mask: Parameter) -> str:
    return "__MASK_64" if mask.type == "__mmask64" else '"r"'


def declarations(parameters: list[Parameter]) -> str:
    """Each argument is evaluated once, and converted as a call would convert it."""
    return "".join(
        f"{'unsigned' if each.type == COUNT else each.type} {each.local} = ({each.name}); "
        for each in parameters
        if each.type not in (IMMEDIATE, ROUNDING, SAE)
    )


class Header:
    """Intrinsics that differ only in their types and instruction share one macro, a shape."""

    def __init__(self) -> None:
        self.shapes: dict[str, str] = {}
        self.lines: dict[str, str] = {}
        self.long_mode_lines: dict[str, str] = {}

    def instruction(self, name: str, parameters: list[Parameter], statement: Statement) -> None:
        result = statement.result
        rounding = parameters[-1] if parameters[-1].type in (ROUNDING, SAE) else None
        body = declarations(parameters)
        if result not in parameters:
            is_short = result.is_mask and result.type != "__mmask64"
            body += f"{'unsigned' if is_short else result.type} {result.local}; "
        body += statement.text(rounding)
        if not result.pointee:
            body += f" ({result.type}){result.local};"
        self.block(name, parameters, body, statement.instruction)

    def block(self, name: str, parameters: list[Parameter], body: str, instruction: str) -> None:
        holes = list(
            dict.fromkeys(re.findall(rf'"{re.escape(instruction)}"|\b__m\d+[id]?\b', body))
        )
        for number, hole in enumerate(holes):
            body = re.sub(re.escape(hole) + r"(?!\w)", "#" * ('"' in hole) + f"_{number}", body)
        names = [f"_{number}" for number in range(len(holes))] + [each.name for each in parameters]
        shape = f"({', '.join(names)}) __extension__({{ {body} }})".replace('"" ', "")
        macro = self.shapes.setdefault(shape, f"__Z{len(self.shapes)}")
        lines = self.long_mode_lines if "long long" in body else self.lines
        assert name not in lines, name
        # The preprocessor can leave a body unread if it has no string and is not variadic.
        holes = [hole.strip('"') for hole in holes]
        listed = ",".join(each.name for each in parameters)
        lines[name] = f"({listed}) {macro}({','.join(holes)},{listed})"

    def expression(self, name: str, parameters: str, text: str) -> None:
        assert name not in self.lines, name
        self.lines[name] = f"({parameters}) {text}"

    def text(self) -> str:
        shapes = {macro: shape for shape, macro in self.shapes.items()}
        parts = [
            "".join(f"#define {name}{rest}\n" for name, rest in group.items())
            for group in (shapes, self.lines, self.long_mode_lines)
        ]
        return f"{parts[0]}\n{parts[1]}\n#ifdef __x86_64__\n{parts[2]}#endif\n"
