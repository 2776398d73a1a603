"""Fuzzes the parser and lowering with atheris: any input must end in IR or in a diagnostic.

Run `PYTHONPATH=src python tests/parse/fuzz.py CORPUS tests/lower/programs -max_total_time=300`.
"""

import sys

import atheris

with atheris.instrument_imports(include=["ourocc"]):
    from ourocc.base.diagnostics import CompileError, Diagnostics
    from ourocc.base.source import Sources
    from ourocc.driver.invocation import Invocation
    from ourocc.driver.translation import AttributeReader
    from ourocc.ir.verifier import verify
    from ourocc.lower.unit import lower
    from ourocc.parse.parser import parse
    from ourocc.preprocess.options import PreprocessorOptions
    from ourocc.preprocess.preprocessor import Preprocessor
    from ourocc.preprocess.tokens import Words
    from ourocc.targets.platform import load
    from ourocc.targets.x86.platform import x86_64_layout


def compile_one(data):
    if b"include" in data or b"embed" in data or b"dependency" in data:
        return  # it must name no file
    words, invocation = Words(), Invocation()
    language, settings = invocation.language, invocation.settings
    options = AttributeReader(invocation, load("x86_64-linux-gnu"))
    diagnostics = Diagnostics(Sources())
    language.standard = [1989, 2017, 2023][len(data) % 3]
    settings.level = len(data) % 2
    for option in ["all", "extra", "pedantic"]:
        diagnostics.policy.switch(option)
    try:
        tokens = Preprocessor(words, diagnostics, language, PreprocessorOptions()).run("f.c", data)
    except CompileError:
        return
    unit = parse(tokens, words, diagnostics, x86_64_layout(), options)
    module = None if diagnostics.error_count else lower(unit, options, diagnostics)
    if not diagnostics.error_count:
        for function in module.functions():
            verify(function)


if __name__ == "__main__":
    sys.setrecursionlimit(1_000_000)
    atheris.Setup(sys.argv, compile_one)
    atheris.Fuzz()
