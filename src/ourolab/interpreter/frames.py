"""Runs one call of a function."""

from __future__ import annotations

from typing import NoReturn

from ourocc.ir import ops
from ourocc.ir.addresses import origin_of
from ourocc.ir.calls import call_has
from ourocc.ir.details import UNALIGNED, Shape
from ourocc.ir.symbols import NO_RETURN, Symbol
from ourocc.ir.types import I8
from ourocc.ir.values import Block, Function, Value
from ourolab.interpreter.arithmetic import MEANINGS, compute, signed
from ourolab.interpreter.c_library import call_library
from ourolab.interpreter.memory import Object
from ourolab.interpreter.outcomes import (
    Datum,
    Ended,
    OutOfSteps,
    Poison,
    UndefinedBehaviour,
    Unsupported,
    defined,
)
from ourolab.interpreter.program import Program
from ourolab.interpreter.variables import Watch
from ourolab.interpreter.vectors import compute_on_lanes

_DEEPEST_CALLS = 100
_VARIADIC_CELL = 64  # each variable argument begins at a multiple of this
_SAVES = ("setjmp", "_setjmp")
_RESUMES = ("longjmp", "_longjmp")


def run(program: Program, function: Function, arguments: list[Datum]) -> Datum:
    """Call a function whose parameters and result are scalars."""
    try:
        return _Frame(program, function).call(function.signature.parameters, arguments)
    except _LongJump:
        raise UndefinedBehaviour("a jump to a context that no running function saved") from None


class _LongJump(Exception):
    def __init__(self, context: int, result: int) -> None:
        self.context = context
        self.result = result


class _Frame:
    def __init__(self, program: Program, function: Function) -> None:
        if function.placement is not None:
            raise Unsupported("a function whose ABI is applied")
        self.program = program
        self.memory = program.memory
        self.function = function
        self.values: dict[Value, Datum] = {}
        self.slots: dict[Value, Object] = {}
        self.intact: set[Object] = set()
        self.fixed: list[Object] = []  # what ends with the call, as the next two do
        self.allocated: list[Object] = []
        self.variadic = 0  # the address of the variable arguments
        self.contexts: dict[int, Value] = {}  # by its mark, the instruction that saved each
        self.watch: Watch | None = None
        if program.variables is not None and function.points:
            self.watch = Watch(program.variables, function, self.values, self.memory)

    # Entry and exit

    def call(self, shapes: list[Shape], arguments: list[Datum], result: int = 0) -> Datum:
        """`result` is where an aggregate is returned to."""
        program, function = self.program, self.function
        if program.depth >= _DEEPEST_CALLS:
            raise Unsupported("calls that nest so deeply")
        program.entered.add(function.symbol.name)
        program.depth += 1
        try:
            self.receive(shapes, arguments)
            exit = self.run_to_return()
            if not exit.args:
                return self.memory.arbitrary(function.signature.result.type)
            returned = self.get(exit.args[0])
            if function.signature.result.is_aggregate:
                source = defined(returned, "an address")
                self.memory.copy(result, source, function.signature.result.size)
            return returned
        finally:
            program.depth -= 1
            for each in self.fixed + self.allocated:
                each.is_alive = False

    def receive(self, shapes: list[Shape], arguments: list[Datum]) -> None:
        signature, parameters = self.function.signature, self.function.parameters
        count = len(signature.parameters)
        if [(s.type, s.size) for s in shapes[:count]] != [
            (s.type, s.size) for s in signature.parameters
        ]:
            raise Unsupported("a call whose arguments differ from the parameters")
        for parameter, shape, argument in zip(parameters, shapes[:count], arguments, strict=False):
            if shape.is_aggregate:
                own = self.new_object("an argument", shape.size, shape.alignment).start
                self.memory.copy(own, defined(argument, "an address"), shape.size)
                argument = own
            self.values[parameter] = argument
        if signature.has_chain:
            self.values[parameters[-1]] = arguments[-1]
        if signature.is_variadic:
            size = sum(_cell_size(shape) for shape in shapes[count:])
            at = self.variadic = self.new_object("the arguments", size, _VARIADIC_CELL).start
            for shape, argument in zip(shapes[count:], arguments[count:], strict=False):
                if shape.is_aggregate:
                    self.memory.copy(at, defined(argument, "an address"), shape.size)
                else:
                    self.memory.store(at, shape.type, argument, UNALIGNED)
                at += _cell_size(shape)

    def new_object(self, name: str, size: int, alignment: int) -> Object:
        self.fixed.append(self.memory.allocate(name, size, alignment))
        return self.fixed[-1]

    # Operands

    def get(self, value: Value) -> Datum:
        datum = self.values.get(value)
        if datum is None:
            if value.op == ops.UNDEF:
                return self.memory.arbitrary(value.type)
            if value.op == ops.CONST:
                datum = value.number & value.type.mask
            elif value.op == ops.GLOBAL:
                datum = self.program.address_of(value.symbol)
            elif value.op == ops.SLOT:
                datum = self.object_of_slot(value).start
            else:
                raise UndefinedBehaviour("a value is used before it is computed")
            self.values[value] = datum
        return datum

    def object_of_slot(self, address: Value) -> Object:
        if address not in self.slots:
            slot = address.slot
            name = f"the slot '{slot.name}'" if slot.name else "a temporary slot"
            made = self.slots[address] = self.new_object(name, slot.size, slot.alignment)
            made.intact = self.intact
            scope = None if self.function.returns_twice else slot.scope
            while scope is not None:
                made.scopes.append(scope)
                scope = scope.parent
        return self.slots[address]

    def address(self, pointer: Value, displacement: int = 0) -> int:
        return defined(self.get(pointer), "an address") + displacement & pointer.type.mask

    def provenance(self, pointer: Value) -> Object | None:
        """The object that it must stay in, if it is an offset from a slot or a global."""
        origin = origin_of(pointer)
        if origin.op == ops.SLOT:
            return self.object_of_slot(origin)
        return self.program.object_of(origin.symbol) if origin.op == ops.GLOBAL else None

    # Control

    def run_to_return(self) -> Value:
        block, first = self.function.entry, 0
        while True:
            try:
                return self.run_from(block, first)
            except _LongJump as jump:
                saver = self.contexts.get(jump.context)
                if saver is None:
                    raise
                self.values[saver] = jump.result
                block, first = saver.home, saver.home.body.index(saver) + 1

    def run_from(self, block: Block, first: int) -> Value:
        values, program = self.values, self.program
        while True:
            program.steps -= len(block.body) + 1
            if program.steps < 0:
                raise OutOfSteps
            for value in block.body[first:]:
                if self.watch is not None:
                    self.watch.reach(value)
                values[value] = self.pure(value) if value.has(ops.PURE) else self.act(value)
            if self.watch is not None:
                self.watch.reach(block.terminator)
            if block.terminator.op == ops.RETURN:
                return block.terminator
            source, block, first = block, self.successor(block), 0
            if block.phis:
                way = block.predecessors.index(source)
                values.update([(phi, self.get(phi.args[way])) for phi in block.phis])

    def successor(self, block: Block) -> Block:
        end = block.terminator
        if end.op == ops.JUMP:
            return block.successors[0]
        if end.op == ops.UNREACHABLE:
            raise UndefinedBehaviour("'unreachable' is reached")
        if end.op == ops.ASM_GOTO:
            raise Unsupported("the operation 'asm_goto'")
        subject = defined(self.get(end.args[0]), "a branch")
        if end.op == ops.BRANCH:
            return block.successors[0 if subject else 1]
        if end.op == ops.SWITCH:
            subject = signed(subject, end.args[0].type)
            matches = (case.successor for case in end.cases if case.low <= subject <= case.high)
            return block.successors[next(matches, 0)]
        for successor in block.successors:
            if successor.label is not None and self.program.address_of(successor.label) == subject:
                return successor
        raise UndefinedBehaviour("an indirect jump goes to none of its successors")

    def save_context(self, buffer: int, saver: Value) -> None:
        mark = self.new_object("a context", 0, 1).start
        self.contexts[mark] = saver
        self.memory.store(buffer, self.memory.pointer, mark, UNALIGNED)

    def resume_context(self, buffer: int, result: int) -> NoReturn:
        mark = self.memory.load(buffer, self.memory.pointer, UNALIGNED)
        raise _LongJump(defined(mark, "a jump"), result)

    # Instructions

    def pure(self, value: Value) -> Datum:
        op, type = value.op, value.type
        operands = [self.get(argument) for argument in value.args]
        if op == ops.SELECT:
            if isinstance(operands[0], Poison):
                return self.memory.arbitrary(type) if type.is_vector else operands[0]
            return operands[1 if operands[0] else 2]
        if op == ops.IS_CONSTANT:
            return 0
        if op == ops.OBJECT_SIZE:
            return 0 if value.number & ops.SIZE_AT_LEAST else type.mask
        if operands and (type.is_vector or value.args[0].type.is_vector):
            return compute_on_lanes(value, operands, self.memory.arbitrary)
        if op not in MEANINGS:
            raise Unsupported(f"the operation '{ops.NAMES[op]}'")
        return compute(op, value.flags, value.args[0].type, type, operands)

    def act(self, value: Value) -> Datum:
        op, args = value.op, value.args
        if value.has(ops.ACCESS):
            return self.access(value)
        if op == ops.MASKED_LOAD or op == ops.MASKED_STORE:
            return self.access_lanes(value)
        if op == ops.CALL:
            return self.make_call(value)
        if op == ops.MATERIALIZE:
            return self.get(args[0])
        if op == ops.TRAP:
            raise Ended("a trap")
        if op == ops.SAVE_CONTEXT:
            self.save_context(self.address(args[0]), value)
        elif op == ops.RESUME_CONTEXT:
            self.resume_context(self.address(args[0]), 1)
        elif value.has(ops.MOVES_STACK):
            return self.move_stack(value)
        elif op == ops.VA_START:
            self.memory.store(self.address(args[0]), args[0].type, self.variadic, UNALIGNED)
        elif op == ops.VA_ARG:
            cursor = self.address(args[0])
            at = defined(self.memory.load(cursor, value.type, UNALIGNED), "an address")
            self.memory.store(cursor, value.type, at + _cell_size(value.shape), UNALIGNED)
            return at
        elif op not in (ops.FENCE, ops.PREFETCH, ops.CATCH):  # there is one thread, and no throwing
            raise Unsupported(f"the operation '{ops.NAMES[op]}'")
        return 0

    def access(self, value: Value) -> Datum:
        op, args, memory, how = value.op, value.args, self.memory, value.access
        address = self.address(args[0], value.number if value.has(ops.SCALAR_ACCESS) else 0)
        within = self.provenance(args[0])
        if op == ops.LOAD:
            return memory.load(address, value.type, how, within)
        if op == ops.STORE:
            memory.store(address, args[1].type, self.get(args[1]), how, within)
        elif op == ops.FILL:
            memory.store(address, I8, self.get(args[1]), how, within)
            found, at = memory.locate(address, value.number, within)
            filling = bytes([found.content[at]]) * value.number
            memory.write(address, filling, [found.tags[at]] * value.number, within)
        elif op == ops.COPY:
            source = self.address(args[1])
            memory.locate(address, value.number, within)
            memory.locate(source, value.number, self.provenance(args[1]))
            memory.copy(address, source, value.number)
        else:
            old = memory.load(address, value.type, how, within)
            memory.store(address, value.type, self.updated(value, old), how, within)
            return old
        return 0

    def access_lanes(self, value: Value) -> int:
        is_store, args = value.op == ops.MASKED_STORE, value.args
        type = args[2].type if is_store else value.type
        mask, content = [defined(self.get(each), "a mask") for each in (args[1], args[-1])]
        lane, within, result = type.lane, self.provenance(args[0]), 0
        for index in range(type.lanes):
            shift, at = index * lane.bits, self.address(args[0], value.number + index * lane.size)
            if mask >> shift & lane.mask and is_store:
                self.memory.store(at, lane, content >> shift & lane.mask, UNALIGNED, within)
            elif mask >> shift & lane.mask:
                bits = self.memory.load(at, lane, UNALIGNED, within)
                result |= (
                    self.memory.arbitrary(lane) if isinstance(bits, Poison) else bits
                ) << shift
        return result

    def updated(self, update: Value, old: Datum) -> Datum:
        type, operand = update.type, self.get(update.args[1])
        if update.op == ops.EXCHANGE:
            return operand
        if update.op == ops.COMPARE_EXCHANGE:
            is_equal = defined(compute(ops.EQ, 0, type, type, [old, operand]), "an exchange")
            return self.get(update.args[2]) if is_equal else old
        if update.number != ops.NOT:
            return compute(update.number, 0, type, type, [old, operand])
        return compute(ops.NOT, 0, type, type, [compute(ops.AND, 0, type, type, [old, operand])])

    def move_stack(self, value: Value) -> Datum:
        """The stack pointer is taken to be the number of objects that `alloca` has made."""
        if value.op == ops.STACK_SAVE:
            return len(self.allocated)
        operand = defined(self.get(value.args[0]), "the stack pointer")
        if value.op == ops.ALLOCA:
            self.allocated.append(self.memory.allocate("an alloca", operand, value.number))
            return self.allocated[-1].start
        while len(self.allocated) > operand:
            self.allocated.pop().is_alive = False
        return 0

    def make_call(self, call: Value) -> Datum:
        callee = self.program.code.get(self.address(call.args[0]))
        if callee is None or not callee.is_function:
            raise UndefinedBehaviour("what is called is no function")
        if call.site.forwards_variadic:
            raise Unsupported("__builtin_va_arg_pack")
        signature, arguments = call.site.signature, [self.get(each) for each in call.args[1:]]
        if callee.function is None:
            result: Datum = self.call_outside(call, callee, arguments)
        else:
            to = defined(arguments.pop(0), "an address") if signature.result.is_aggregate else 0
            result = _Frame(self.program, callee.function).call(signature.parameters, arguments, to)
        if call_has(call, NO_RETURN):
            raise UndefinedBehaviour(f"'{callee.name}' is noreturn, and returns")
        return result if isinstance(result, Poison) else result & call.type.mask

    def call_outside(self, call: Value, callee: Symbol, arguments: list[Datum]) -> int:
        bits = [defined(each, f"an argument of '{callee.name}'") for each in arguments]
        if callee.name in _SAVES:
            self.save_context(bits[0], call)
            return 0
        if callee.name in _RESUMES:
            self.resume_context(bits[0], bits[1] or 1)
        return call_library(self.program, callee.name, call, bits)


def _cell_size(shape: Shape) -> int:
    return -(-shape.size // _VARIADIC_CELL) * _VARIADIC_CELL
