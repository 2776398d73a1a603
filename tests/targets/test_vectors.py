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
    eq ne slt sge ugt ule sext zext trunc sint_to_float uint_to_float reduce
    smul_high umul_high smul_low umul_low popcount rotl distance average sadd_saturate
    uadd_saturate ssub_saturate usub_saturate ult uge sext_part zext_part smul_part umul_part
    pack_signed pack_unsigned ssum usum dot look_up bswap""".split()
ON_FLOATS = """fadd fmul fdiv fneg fabs fsqrt fma fmin fmax feq flt fle float_to_sint float_to_uint
    float_convert floor ceil ftrunc unordered float_part pack_floats""".split()
ON_ANY = """splat extract insert select bitcast phi blend part join masked_load masked_store
    shuffle shuffle shuffle shuffle""".split()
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
            if lane.is_integer and low == -100 and self.random.random() < 0.7:
                number = self.random.getrandbits(lane.bits)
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

    def keep(self, result, type):
        self.lines.append(f"store @out, {result} #{self.size} align=1")
        self.size += type.size

    def mask(self, type):
        truth = types.truth_of(type)
        return self.emit(f"sgt.{truth.name} {self.operand(truth)}, {self.operand(truth)}")

    def reshaping(self, op, lane):
        random, size = self.random, self.random.choice([16, 16, 32])
        wider = [each for each in INTEGERS if each.size > lane.size]
        narrower = [each for each in INTEGERS if 2 * each.size == lane.size]
        if op in (ops.FLOAT_PART, ops.PACK_FLOATS):
            pair = random.choice([types.I32, types.F32]), types.F64
            lane, to_lane = pair if op == ops.FLOAT_PART else pair[::-1]
        elif op in (ops.PART, ops.JOIN):
            to_lane = lane
        elif not (choices := narrower if op in ops.JOINS else wider[:1] * 2 + wider):
            return
        else:
            to_lane = random.choice(choices)
        type = types.vector_of(lane, size // lane.size)
        to_size = {ops.JOIN: 2 * size, ops.PART: 16}.get(op, size)
        if op not in ops.JOINS + ops.SUMS + (ops.PART,):
            to_size = random.choice([16, 32])
        to = types.vector_of(to_lane, to_size // to_lane.size)
        first = 0 if op in ops.JOINS + ops.SUMS else random.randrange(0, type.lanes, to.lanes)
        operands = ", ".join(self.operand(type) for _ in range(ops.ARITIES[op]))
        self.keep(self.emit(f"{ops.NAMES[op]}.{to.name} {operands} #{first}"), to)

    def picks(self, type):
        """Mostly of the regular kinds that processors have instructions for."""
        random, count = self.random, type.lanes
        start, flip, half = random.randrange(count), random.randrange(count), count // 2
        patterns = [random.choices(range(limit), k=count) for limit in (count, 2 * count)]
        patterns += [[2 * index + start % 2 for index in range(count)], [start] * count]
        patterns += [[start % 2 * half + index // 2 + index % 2 * count for index in range(count)]]
        patterns += [
            range(start, start + count),
            [(index ^ flip) % count for index in range(count)],
        ]
        return bytes(random.choice(patterns))

    def case(self, name, lane):
        op = getattr(ops, name.upper())
        if ops.has(op, ops.RESHAPES):
            return self.reshaping(op, lane)
        lane = types.I8 if name == "look_up" else lane
        to_lane = self.result_lane(name, lane)
        if to_lane is None or (name == "bswap" and lane.size == 1):
            return
        most = 64 // max(lane.size, to_lane.size)
        counts = [most // 2, most // 4, most // 4]
        if name not in ("look_up", "masked_load", "masked_store"):
            counts += [most, self.random.randint(2, most)]
        count = self.random.choice(counts)
        type, to = types.vector_of(lane, count), types.vector_of(to_lane, count)
        to = lane if name in ("extract", "reduce") else to
        if name == "bitcast":
            to = types.vector_of(types.I8, type.size)
        if name == "masked_store":
            operands = f"{self.mask(type)}, {self.operand(type)}"
            self.lines.append(f"masked_store @out, {operands} #{self.size}")
            self.size += type.size
        else:
            self.keep(self.emit(f"{name}.{to.name} {self.operands(name, type)}"), to)

    def operands(self, name, type):
        random = self.random
        first = self.operand(type, 0 if name in ("fsqrt", "float_to_uint") else -100)
        if name in ("shl", "lshr", "ashr", "rotl"):
            counts = [self.operand(each, 0, 7) for each in (type, types.I32)]
            return f"{first}, {random.choice([*counts, *[f'{random.randrange(8)}:i32'] * 2])}"
        if name == "mul" and random.random() < 0.5:
            factor = random.choice([3, 6, 7, 8, 10, 77]) * (type.mask // type.lane.mask)
            return f"{first}, {hex(factor)}:{type.name}"
        if name == "look_up":
            return f"{first}, {self.operand(type, -4, 15)}"
        if name == "blend":
            return f"{self.mask(type)}, {first}, {self.operand(type)}"
        if name == "masked_load":
            return f"@in, {self.mask(type)} #{len(self.data) - 2 * type.size}"
        if name in ("sdiv", "urem", "fdiv"):
            return f"{first}, {self.operand(type, 1)}"
        if name == "reduce":
            return f"{first} #{ops.NAMES[random.choice(ops.REDUCTIONS)]}"
        if name in ("extract", "insert"):
            scalar = f", {self.operand(type.lane)}" * (name == "insert")
            return f"{first}{scalar} #{random.randrange(type.lanes)}"
        if name == "shuffle":
            number = hex(int.from_bytes(self.picks(type), "little"))
            return f"{first}, {first if random.random() < 0.3 else self.operand(type)} #{number}"
        if name == "splat":
            return self.operand(type.lane)
        if name == "select":
            return f"{self.operand(types.I32, 0, 1)}, {first}, {self.operand(type)}"
        if name == "phi":
            at, self.block = self.block, self.block + 2
            self.lines.append(f"branch {self.operand(types.I32, 0, 1)}, b{at + 1}, b{at + 2}")
            self.lines += [f"b{at + 1}:", f"jump b{at + 2}", f"b{at + 2}:"]
            return f"b{at} {first}, b{at + 1} {hex(random.getrandbits(type.bits - 2))}:{type.name}"
        others = range(ops.ARITIES[getattr(ops, name.upper())] - 1)
        bound = 2 if type.lane.is_float else 100
        return ", ".join([first, *(self.operand(type, -bound, bound) for _ in others)])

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
@pytest.mark.parametrize(
    "machine", [*ARCHITECTURES, "x86_64 -march=haswell", "x86_64 -mavx", "x86_64 -msse4.2"]
)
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
