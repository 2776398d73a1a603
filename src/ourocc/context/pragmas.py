"""The pragmas that the preprocessor hands on."""

from __future__ import annotations

from typing import final

from librt.vecs import vec
from mypy_extensions import i64

from ourocc.base.diagnostics import Diagnostics
from ourocc.base.function_options import OptionReader
from ourocc.preprocess.pragmas import listed_options
from ourocc.preprocess.tokens import Words, position_of


@final
class Pragmas:
    def __init__(self, words: Words, diagnostics: Diagnostics, reader: OptionReader) -> None:
        language = reader.common.language
        self.reader = reader
        self.words = words
        self.count: i64 = 0  # of those met so far
        self.diagnostics = diagnostics
        self.default_packing = language.struct_packing
        self.packing = language.struct_packing  # the most that a member is aligned to; 0 for any
        self.saved_packings: list[tuple[str, int]] = []
        self.is_big_endian = self.default_is_big_endian = language.big_endian_records
        self.visibilities: list[str] = []
        self.weak_names: list[tuple[str, str, int]] = []  # with what each stands for, and where
        self.renamed: dict[str, str] = {}
        self.idents: list[tuple[str, int]] = []  # the string of each `#ident`, and where
        self.optimize = ""  # as the attribute's options, with commas between
        self.target = ""
        self.saved_options: list[tuple[str, str]] = []

    def state(self) -> str:
        """Of those that can change a declaration's type, or what is said of it."""
        has_weak_names = len(self.weak_names) > 0
        return (
            f"{self.packing} {self.is_big_endian} {has_weak_names} {self.optimize}\n{self.target}"
        )

    def obey(self, tokens: vec[i64]) -> None:
        self.count += 1
        position = position_of(tokens[0])
        texts = [self.words.of(token).text for token in tokens][:-1]
        if not texts:
            return
        name_length = 2 if texts[0] in ("GCC", "STDC") else 1
        name, operands = " ".join(texts[:name_length]), texts[name_length:]
        is_well_formed = True
        if name == "pack":
            is_well_formed = (
                operands[:1] == ["("] and ")" in operands and self.pack(operands, position)
            )
        elif name == "weak":
            is_well_formed = len(operands) == 1 or (len(operands) == 3 and operands[1] == "=")
            if is_well_formed:
                self.weak_names.append((operands[0], "".join(operands[2:]), position))
        elif name == "redefine_extname":
            is_well_formed = len(operands) >= 2
            if is_well_formed:
                self.renamed[operands[0]] = operands[1]
        elif name == "ident" and operands and operands[0].startswith('"'):
            self.idents.append((operands[0], position))
        elif name == "GCC visibility":
            is_well_formed = self.visibility(operands)
        elif name == "scalar_storage_order":
            is_well_formed = operands[:1] in (["big"], ["little"], ["default"])
            is_default = operands[:1] == ["default"] and self.default_is_big_endian
            self.is_big_endian = is_default or operands[:1] == ["big"]
        elif not self.options(name, operands, position) and name not in ("GCC ivdep", "GCC unroll"):
            position = self.diagnostics.sources.outermost_use(position)
            self.diagnostics.warn("unknown-pragmas", position, f"ignoring '#pragma {name}'")
        if not is_well_formed:
            self.diagnostics.warn("pragmas", position, f"malformed '#pragma {name}', ignored")

    def pack(self, operands: list[str], position: i64) -> bool:
        arguments = [text for text in operands[1 : operands.index(")")] if text != ","]
        action = arguments.pop(0) if arguments and arguments[0] in ("push", "pop") else ""
        label = "".join([text for text in arguments if not text[0].isdigit()])
        numbers = [
            text.rstrip("uUlL").removeprefix("0x") for text in arguments if text[0].isdigit()
        ]
        if (label and not action) or any(n not in ("0", "1", "2", "4", "8", "16") for n in numbers):
            return False
        if action == "push":
            self.saved_packings.append((label, self.packing))
        elif action == "pop":
            if not self.saved_packings:
                self.diagnostics.warn(
                    "pragmas", position, "'#pragma pack (pop)' without a matching push"
                )
            is_known = any(saved == label for saved, _ in self.saved_packings)
            while self.saved_packings:
                saved, self.packing = self.saved_packings.pop()
                if not label or not is_known or saved == label:
                    break
        elif not numbers:
            self.packing = self.default_packing
        if numbers:
            self.packing = int(numbers[0])
        return True

    def visibility(self, operands: list[str]) -> bool:
        if operands == ["pop"] and self.visibilities:
            self.visibilities.pop()
            return True
        if len(operands) == 4 and operands[0] == "push":
            if operands[2] in ("default", "hidden", "protected", "internal"):
                self.visibilities.append(operands[2])
                return True
        return False

    def options(self, name: str, operands: list[str], position: i64) -> bool:
        """The pragmas that stand for an attribute on each function that follows."""
        if name in ("GCC optimize", "GCC target") and not listed_options("", operands, True):
            self.diagnostics.warn("pragmas", position, f"'#pragma {name}' names no option")
        elif name == "GCC optimize":
            self.optimize = listed_options(self.optimize, operands, True)
            for option in self.reader.read(listed_options("", operands, True), "").unknown:
                message = f"bad option '{option}' to pragma 'optimize'"
                self.diagnostics.warn("pragmas", position, message)
        elif name == "GCC target":
            self.target = listed_options(self.target, operands, False)
        elif name == "GCC push_options":
            self.saved_options.append((self.optimize, self.target))
        elif name == "GCC pop_options" and self.saved_options:
            self.optimize, self.target = self.saved_options.pop()
        elif name == "GCC pop_options":
            self.diagnostics.warn("pragmas", position, f"'#pragma {name}' without a matching push")
        elif name == "GCC reset_options":
            self.optimize = self.target = ""
        else:
            return False
        return True
