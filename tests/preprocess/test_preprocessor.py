import shutil
import subprocess

import pytest
from filetests import file_cases
from hypothesis import given
from hypothesis import strategies as st

from ourocc.base.diagnostics import CompileError, Diagnostics
from ourocc.base.language import Language
from ourocc.base.render import render
from ourocc.base.source import Sources
from ourocc.driver.command_line import parse_command_line
from ourocc.preprocess.lexer import lex_pragma
from ourocc.preprocess.options import PreprocessorOptions
from ourocc.preprocess.preprocessor import Preprocessor
from ourocc.preprocess.printer import print_tokens
from ourocc.preprocess.tokens import PRAGMA, Words, position_of


class Unit:
    def __init__(self, data, options=None, language=None, warnings=None):
        self.words = Words()
        self.diagnostics = Diagnostics(Sources(), warnings)
        self.tokens = []
        options = options or PreprocessorOptions()
        preprocessor = Preprocessor(self.words, self.diagnostics, language or Language(), options)
        try:
            self.tokens = preprocessor.run("main.c", data)
        except CompileError as error:
            self.diagnostics.error(error.position, error.message)

    def texts(self):
        return [self.words.of(token).text for token in self.tokens][:-1]

    def position(self, text):
        return position_of(self.tokens[self.texts().index(text)])


@file_cases("*.test")
def test_files(case, tmp_path, monkeypatch):
    case.write_files(tmp_path)
    monkeypatch.chdir(tmp_path)
    invocation = parse_command_line(["-fdiagnostics-color=never", *case.flags])
    options = invocation.preprocessor
    options.for_text = True
    options.assembly = "assembler-with-cpp" in case.flags
    unit = Unit(case.source.encode(), options, invocation.language, invocation.warnings)
    text = print_tokens(unit.tokens, unit.words, unit.diagnostics.sources, options.line_markers)
    case.check(text.decode() + render(unit.diagnostics))


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
def test_files_as_editors_save_them(start, newline):
    text = b'#define A \\\n "\xe9" /* \xff */\nA __LI\\\nNE__ __LINE__ // end'
    unit = Unit(start + text.replace(b"\n", newline))
    assert unit.texts() == ['"\udce9"', "3", "4"]


def test_the_parser_sees_plain_punctuators_and_names():
    unit = Unit("<: %> caf\\u00e9 café".encode())
    assert unit.texts() == ["[", "}", "café", "café"]


def test_a_pragma_is_one_token_that_can_be_lexed():
    unit = Unit(b'_Pragma("pack(push, 2)")')
    assert unit.words.of(unit.tokens[0]).kind == PRAGMA
    inner = lex_pragma(unit.words, unit.diagnostics, unit.tokens[0])
    assert [unit.words.of(token).text for token in inner][:-1] == "pack ( push , 2 )".split()


def test_diagnostic_pragmas_hold_by_position():
    unit = Unit(b"""before
        #define QUIET(x) _Pragma("GCC diagnostic push") \\
            _Pragma("GCC diagnostic ignored \\"-Woverflow\\"") x _Pragma("GCC diagnostic pop")
        QUIET(inside) after
        #pragma GCC diagnostic error "-Woverflow"
        last""")
    shown = [unit.diagnostics.warn("overflow", unit.position(name), name) for name in unit.texts()]
    assert shown == [True, False, True, True]
    assert unit.diagnostics.error_count == 1


@pytest.mark.parametrize(
    ("limit", "source", "message"),
    [
        (
            "preprocess.expander.MAX_ARGUMENT_NESTING",
            b"f(" * 30 + b")" * 30,
            "nested more than 20 deep",
        ),
        ("base.source.MAX_EXPANSIONS", b"f(1) " * 30, "too much macro expansion"),
        ("preprocess.expander.MAX_TOKENS", b"f(" * 10 + b"1" + b")" * 10, "more than 20 tokens"),
        (
            "preprocess.condition.MAX_NESTING",
            b"#if " + b"-(" * 30 + b"1",
            "nested more than 20 deep",
        ),
    ],
)
def test_limits(limit, source, message, monkeypatch):
    monkeypatch.setattr("ourocc." + limit, 20)
    assert message in render(Unit(b"#define f(x) x x\n" + source).diagnostics)


FRAGMENTS = """#define #undef #if #ifdef #elif #else #endif #line #include #pragma #embed _Pragma
    a b f( ( ) , # ## ... __VA_ARGS__ __VA_OPT__ defined __has_include __LINE__ 1 0x 'a' ' " "x" R"(
    /* */ // \\ \\u00e9 < > ? : / - %: GCC diagnostic poison push_macro""".split()


@given(st.lists(st.sampled_from([*FRAGMENTS, "\n", "\n", "\n", "\n", " "]), max_size=30))
def test_any_input_ends_in_tokens_or_an_error(fragments):
    unit = Unit(" ".join(fragments).encode())
    assert len(unit.tokens) > 0 or "error" in render(unit.diagnostics)


@pytest.mark.skipif(not shutil.which("gcc"), reason="GCC is the oracle")
@given(st.data())
def test_expansion_agrees_with_gcc(data):
    def text(names):
        atoms = st.sampled_from([*names, "A", "B", "f", "g", "1", "+"])
        calls = st.recursive(
            atoms,
            lambda inner: (
                st.builds("f({})".format, inner)
                | st.builds("g({}, {})".format, inner, inner | st.just(""))
            ),
            max_leaves=4,
        )
        return " ".join(data.draw(st.lists(calls, max_size=4)))

    source = f"""#define A {text([])}
        #define B {text([])}
        #define f(x) {text(["x", "#x", "z##x"])}
        #define g(y, ...) {text(["y", "__VA_ARGS__", "__VA_OPT__(y)", "#__VA_ARGS__"])}
        {text([])}""".encode()
    gcc = subprocess.run(["gcc", "-E", "-P", "-"], input=source, capture_output=True)
    unit = Unit(source)
    assert bool(unit.diagnostics.error_count) == bool(gcc.returncode)
    if gcc.returncode == 0:
        assert unit.texts() == Unit(gcc.stdout).texts()
