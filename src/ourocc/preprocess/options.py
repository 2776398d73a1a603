"""What the driver tells the preprocessor."""

from typing import final

from mypy_extensions import i64


class Features:
    """Answers `__has_builtin` and its kin. The tables belong to later stages."""

    def option_macros(self, optimize: str, target: str) -> list[str]:
        """The macros that `#pragma GCC optimize` and `target` can change, as they leave them."""
        return []

    def has_builtin(self, name: str) -> int:
        return 0

    def has_attribute(self, name: str) -> int:
        """`name` is as written, with its scope if it has one: "__packed__", "gnu::packed"."""
        return 0

    def has_c_attribute(self, name: str) -> int:
        return 0


@final
class PreprocessorOptions:
    def __init__(self) -> None:
        # Header directories, in the order of search.
        self.quote_directories: list[str] = []
        self.directories: list[str] = []
        self.system_directories: list[str] = []
        self.embed_directories: list[str] = []
        self.predefined = ""  # as directives
        self.definitions: list[str] = []  # the directives that -D and -U stand for
        self.macro_files: list[str] = []
        self.forced_includes: list[str] = []
        self.implicit_include = ""  # the C library's own predefined macros, if it has any
        self.prefix_map: list[tuple[str, str]] = []
        self.features = Features()
        self.max_include_depth: i64 = 200
        self.input_charset = ""  # UTF-8 if empty
        self.trigraphs = False
        self.dollars = True
        self.assembly = False
        self.already_preprocessed = False
        self.missing_headers_are_generated = False
        self.for_text = False  # the tokens will be printed, not parsed
        self.keep_comments = False
        self.keep_definitions = False
        self.line_markers = True
        self.char_is_signed = True
        self.wchar_is_signed = True
