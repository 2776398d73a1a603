"""Preprocessing in one call, with the x86-64 defaults."""

from librt.vecs import vec
from mypy_extensions import i64

from ourocc.base.diagnostics import Diagnostics
from ourocc.base.language import Language
from ourocc.base.layout import x86_64_layout
from ourocc.base.settings import Settings
from ourocc.driver.system import DEFAULT_TRIPLE, System
from ourocc.preprocess.headers import read_file
from ourocc.preprocess.options import PreprocessorOptions
from ourocc.preprocess.predefined import gnu_macros, standard_macros
from ourocc.preprocess.preprocessor import Preprocessor
from ourocc.preprocess.tokens import Words


def preprocess_file(
    path: str,
    words: Words,
    diagnostics: Diagnostics,
    language: Language | None = None,
    data: bytes | None = None,
    options: PreprocessorOptions | None = None,
    settings: Settings | None = None,
) -> vec[i64]:
    """The tokens of the file at `path`, or of `data` under that name."""
    language = language or Language()
    options = options or PreprocessorOptions()
    options.system_directories = System(DEFAULT_TRIPLE).include_directories()
    options.implicit_include = "stdc-predef.h"
    options.predefined = standard_macros(language, options.assembly)
    options.predefined.update(gnu_macros(x86_64_layout(), language, settings or Settings()))
    options.predefined.update({"__x86_64__": "1", "__SSE2_MATH__": "1"})
    data = read_file(path)[0] if data is None else data
    return Preprocessor(words, diagnostics, language, options).run(path, data)
