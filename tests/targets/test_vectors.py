"""Every operation on vectors of any shape does, once legalised, what the interpreter says."""

from pathlib import Path
from random import Random

import pytest
from cross import ARCHITECTURES, Tools

from ourocc.base.floats import format_of
from ourocc.ir import ops, types
from ourolab.interpreter.compiling import observe_passes
from ourolab.interpreter.frames import run
from ourolab.interpreter.program import Program

INTEGERS = [types.I8, types.I16, types.I32, types.I64]
FLOATS = [types.F32, types.F64]
ON_INTEGERS = """add sub mul sdiv urem and or xor shl lshr ashr neg not abs smin smax umin umax
    eq ne slt sge ugt ule sext zext trunc sint_to_float uint_to_float reduce""".split()
ON_FLOATS = """fadd fmul fdiv fneg fabs fsqrt fma fmin fmax feq flt fle float_to_sint float_to_uint
    float_convert""".split()
ON_ANY = "splat extract insert shuffle select bitcast phi".split()
MAIN = """#include <stdio.h>
extern unsigned char out[];
void compute(void);
int main(void) { compute(); for (int i = 0; i < SIZE; i++) printf("%02x", out[i]); }
"""


class Writer:
    """A function that loads each operation's operands from `in`, and stores its result in `out`."""

    def __init__(self, random):
        self.random = random
        self.lines, self.data, self.size, self.block = [], b"", 0, 0

    def emit(self, text):
        self.lines.append(f"%{len(self.lines)} = {text}")
        return f"%{len(self.lines) - 1}"

    def operand(self, type, low=-100, high=100):
        start, lane = len(self.data), type.lane
        for _ in range(type.lanes):
            number = self.random.randint(low, high)
            bits = format_of(lane.bits).round(number, 3) if lane.is_float else number & lane.mask
            self.data += bits.to_bytes(lane.size, "little")
        return self.emit(f"load.{type.name} @in #{start} align=1")

    def result_lane(self, name, lane):
        if name in ("sext", "zext", "trunc"):
            others = [each for each in INTEGERS if (each.size < lane.size) == (name == "trunc")]
            return self.random.choice([each for each in others if each is not lane] or [None])
        if name == "float_convert":
            return FLOATS[lane is types.F32]
        if name.endswith(("_to_float", "int")):
            return self.random.choice(FLOATS if lane.is_integer else INTEGERS)
        return types.integer_of_size(lane.size) if ops.is_test(getattr(ops, name.upper())) else lane

    def case(self, name, lane):
        to_lane = self.result_lane(name, lane)
        if to_lane is None:
            return
        most = 64 // max(lane.size, to_lane.size)
        count = self.random.choice([most, most // 2, most // 4, self.random.randint(2, most)])
        type, to = types.vector_of(lane, count), types.vector_of(to_lane, count)
        to = lane if name in ("extract", "reduce") else to
        if name == "bitcast":
            to = types.vector_of(types.I8, type.size)
        result = self.emit(f"{name}.{to.name} {self.operands(name, type)}")
        self.lines.append(f"store @out, {result} #{self.size} align=1")
        self.size += to.size

    def operands(self, name, type):
        random = self.random
        first = self.operand(type, 0 if name in ("fsqrt", "float_to_uint") else -100)
        if name in ("shl", "lshr", "ashr"):
            return f"{first}, {self.operand(random.choice([type, types.I32]), 0, 7)}"
        if name in ("sdiv", "urem", "fdiv"):
            return f"{first}, {self.operand(type, 1)}"
        if name == "reduce":
            return f"{first} #{ops.NAMES[random.choice(ops.REDUCTIONS)]}"
        if name in ("extract", "insert"):
            scalar = f", {self.operand(type.lane)}" * (name == "insert")
            return f"{first}{scalar} #{random.randrange(type.lanes)}"
        if name == "shuffle":
            picks = bytes(random.choices(range(2 * type.lanes), k=type.lanes))
            return f"{first}, {self.operand(type)} #{hex(int.from_bytes(picks, 'little'))}"
        if name == "splat":
            return self.operand(type.lane)
        if name == "select":
            return f"{self.operand(types.I32, 0, 1)}, {first}, {self.operand(type)}"
        if name == "phi":
            at, self.block = self.block, self.block + 2
            self.lines.append(f"branch {self.operand(types.I32, 0, 1)}, b{at + 1}, b{at + 2}")
            self.lines += [f"b{at + 1}:", f"jump b{at + 2}", f"b{at + 2}:"]
            return f"b{at} {first}, b{at + 1} {hex(random.getrandbits(type.bits - 2))}:{type.name}"
        arity = len(ops.TYPINGS[getattr(ops, name.upper())].split()) - 2
        return ", ".join([first, *(self.operand(type, -2, 2) for _ in range(arity - 1))])

    def text(self):
        return "\n".join(
            [
                f"data external @in size={len(self.data)} [0:{self.data.hex()}]",
                f"data external @out size={self.size} []",
                "function external @compute() -> void {\nb0:",
                *self.lines,
                "return\n}\n",
            ]
        )


def interpreted(text, options):
    results = []

    def observe(name, function):
        if not results:
            program = Program(function.module, 100_000)
            run(program, function, [])
            results.append(program.object_of(function.module.symbols["out"]).content.hex())

    observe_passes(text, ["-xir", *options], observe)
    return results[0]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("machine", [*ARCHITECTURES, "x86_64 -march=haswell", "x86_64 -mavx"])
def test_each_operation(ourocc_command, tmp_path, machine, level):
    architecture, *options = machine.split()
    if options and "avx2" not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip("this processor lacks AVX2")
    tools = Tools(architecture, tmp_path).require()
    writer = Writer(Random(machine + level))
    for names, lanes in ((ON_INTEGERS + ON_ANY, INTEGERS), (ON_FLOATS + ON_ANY, FLOATS)):
        for name in names:
            for lane in writer.random.sample(lanes, 2):
                writer.case(name, lane)
    (tmp_path / "v.ir").write_text(writer.text())
    (tmp_path / "main.c").write_text(MAIN.replace("SIZE", str(writer.size)))
    options += [f"--target={tools.triple}", level, "-fverify"]
    tools.run(*ourocc_command, *options, "v.ir", "main.c", "-lm")
    assert tools.execute() == interpreted(writer.text(), options)
