"""Compiling, linking and loading into this process, without touching the disk."""

import ctypes
from collections.abc import Iterable
from typing import Any, NoReturn

from ourocc.base.diagnostics import Diagnostics
from ourocc.base.source import NO_POSITION, Sources
from ourocc.driver import invocation as iv
from ourocc.driver.invocation import Input, Invocation, UsageError
from ourocc.driver.translation import Translation
from ourocc.elf.constants import SHT_DYNSYM
from ourocc.elf.reader import ElfFile
from ourocc.library.c_types import Converter, Unsupported
from ourocc.library.calls import Helper
from ourocc.library.code import Code, host_triple
from ourocc.library.compiling import Pass, Request, Source
from ourocc.library.errors import CompileError, error_of, warn_caller, warnings_of
from ourocc.library.stubs import Stub, add_stubs
from ourocc.library.thread import run_on_own_stack
from ourocc.tree import nodes
from ourocc.tree.types import Type


class Library:
    """A source's functions, variables, constants and types, as attributes or by subscript.

    The code stays loaded while this object, or a function, variable or pointer from it, is in use.
    """

    def __init__(self, members: dict[str, Any], refusals: dict[str, str], code: object) -> None:
        # No name of C's has a space, so these hide none.
        vars(self).update(members | {" refusals": refusals, " code": code})

    def __getattr__(self, name: str) -> Any:
        reason = vars(self).get(" refusals", {}).get(name, "the source does not export it")
        raise AttributeError(f"cannot get '{name}': {reason}", name=name, obj=self)

    def __getitem__(self, name: str) -> Any:
        try:
            return getattr(self, name)
        except AttributeError as error:
            raise KeyError(str(error)) from None

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"cannot replace '{name}'; a variable is set through its 'value'")

    def __dir__(self) -> list[str]:
        return [name for name in vars(self) if not name.startswith(" ")]


def load(source: Source, *options: str, name: str = "", passes: Iterable[Pass] = ()) -> Library:
    """Compile C and load it. Each function takes numbers, arrays and callables, as C declares.

    The arguments are those of `compile_to_object`; options may also name libraries and objects.
    """
    request = Request(source, options, name, passes)
    image, exports = run_on_own_stack(lambda: _build(request))
    warn_caller(request.warnings)
    return exports.bind(image)  # constructors run on the caller's thread


def _build(request: Request) -> tuple[bytes, "_Exports"]:
    host = host_triple()
    invocation = request.invocation(
        f"--target={host}", "-shared", "-fPIC", "-fno-semantic-interposition"
    )
    if invocation.triple != host:
        raise ValueError(f"code for {invocation.triple} cannot be loaded on {host}")
    if invocation.input_kind == iv.IR:
        raise ValueError("IR cannot be loaded, as it lacks the C types of its functions")
    stubs: dict[str, Stub] = {}
    content, translation = request.translate(
        invocation, iv.EMIT_OBJECT, lambda module: stubs.update(add_stubs(module))
    )
    image = _link(request, invocation, content)
    return image, _Exports(translation, stubs, image)


def _link(request: Request, invocation: Invocation, content: bytes) -> bytes:
    from ourocc.driver.linking import linker_arguments
    from ourocc.driver.runtime import Runtime
    from ourocc.link.main import link

    options = invocation.link
    if invocation.system().lacks_c_library():
        options.start_files = options.c_library = False  # the process has the library itself
    # With -Bsymbolic, the source's own `index` or `y1` is not the C library's.
    words = ["-Bsymbolic", "--as-needed"] + ["-lm"] * (
        options.default_libraries and options.c_library
    )
    last = [Input(word, iv.LINKER_OPTION) for word in words]
    invocation.inputs = [Input(request.name, iv.C), *invocation.inputs, *last]
    arguments = linker_arguments(invocation, ["<object>"], "a.so")
    diagnostics = Diagnostics(Sources())
    try:
        result = link(arguments, diagnostics, Runtime(invocation.triple, {"<object>": content}))
    except UsageError as error:
        raise CompileError(str(error)) from None
    if diagnostics.error_count:
        raise error_of(diagnostics, invocation.style)
    if not result.pieces or result.printed or result.other_files:
        raise ValueError("the options of a library call cannot ask the linker for a report")
    request.warnings += warnings_of(diagnostics, invocation.style)
    return b"".join(result.pieces)


class _Exports:
    """The ctypes type of everything that a library gives. It keeps nothing of the syntax tree."""

    def __init__(self, translation: Translation, stubs: dict[str, Stub], image: bytes) -> None:
        unit, sources = translation.unit, translation.diagnostics.sources
        assert unit is not None
        self.stubs = stubs
        self.constants = translation.constants
        self.is_debugged = translation.invocation.settings.debug
        self.helpers: dict[str, tuple[str, Helper]] = {}  # of the functions that have stubs
        self.functions: dict[str, tuple[str, Any]] = {}  # the name in the library, and the type
        self.variables: dict[str, tuple[str, Any]] = {}
        self.types: dict[str, Any] = {}
        self.refusals: dict[str, str] = {}
        self.sources = sources
        self.declarations: dict[str, int] = {}  # of what it imports
        defined = set(ElfFile(image).defined_globals(SHT_DYNSYM))
        offered = [each for each in unit.typedefs if not sources.is_system(each.position)]
        for symbol in unit.linked.values():
            if symbol.linkage == nodes.INTERNAL:
                self.refusals[symbol.name] = "it is static"
            elif _linked_name(symbol).encode(errors="surrogateescape") in defined:
                offered.append(symbol)
            else:
                self.declarations[_linked_name(symbol)] = symbol.position
        converter = Converter([type for each in offered for type in [each.type, *_passed(each)]])
        for symbol in offered:
            try:
                self.add(symbol, converter)
            except (Unsupported, RecursionError) as reason:
                self.refusals[symbol.name] = str(reason)
        self.types |= converter.finish()
        self.companions = converter.classes, converter.callbacks

    def add(self, symbol: nodes.Symbol, converter: Converter) -> None:
        if symbol.kind == nodes.TYPEDEF:
            self.types[symbol.name] = converter.named(symbol.type)
        elif symbol.definition is not None and _linked_name(symbol) in self.stubs:
            helper = Helper(symbol.definition, self.stubs[_linked_name(symbol)], converter)
            self.helpers[symbol.name] = _linked_name(symbol), helper
        elif symbol.kind == nodes.FUNCTION_NAME:
            prototype = converter.function(symbol.type, _passed(symbol))
            self.functions[symbol.name] = _linked_name(symbol), prototype
        elif symbol.is_thread_local:
            raise Unsupported("it is thread-local")
        else:
            self.variables[symbol.name] = _linked_name(symbol), converter.convert(symbol.type)

    def bind(self, image: bytes) -> Library:
        code = Code(self.companions)
        try:
            code.open(image, self.is_debugged)
        except OSError as error:
            raise self.explain(str(error)) from None
        members = self.constants | self.types
        for name, (linked_name, helper) in self.helpers.items():
            function = members[name] = helper.bind(code, linked_name)
            function.__name__ = name
        for name, (linked_name, prototype) in self.functions.items():
            # Made from a name, a function would be in a cycle, and so be unloaded late.
            function = members[name] = prototype(code.address_of(linked_name))
            function.__name__, function._code = name, code
            if function.restype and not issubclass(function.restype, ctypes._SimpleCData):
                function.errcheck = code.attach
        for name, (linked_name, kind) in self.variables.items():
            members[name] = code.attach(kind.from_address(code.address_of(linked_name)))
        return Library(members, self.refusals, code)

    def explain(self, complaint: str) -> CompileError:
        """Only the loader can tell what is undefined, since the process itself may define it."""
        diagnostics = Diagnostics(self.sources)
        _, is_undefined, name = complaint.partition("undefined symbol: ")
        message = f"undefined reference to '{name}'" if is_undefined else complaint
        diagnostics.error(self.declarations.get(name, NO_POSITION), message)
        return error_of(diagnostics, Invocation().style)


def _linked_name(symbol: nodes.Symbol) -> str:
    return symbol.assembler_name or symbol.name


def _passed(symbol: nodes.Symbol) -> list[Type]:
    """The types of a definition's arguments, which is all that one without a prototype has."""
    return [] if symbol.definition is None else symbol.definition.passed_types
