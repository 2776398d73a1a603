"""The grammar of linker scripts and version scripts."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.elf import constants as elf
from ourocc.link.options import (
    AS_NEEDED,
    BINARY,
    END_GROUP,
    FILE,
    FIRST_FILE,
    LIBRARY,
    START_GROUP,
    Input,
)
from ourocc.link.script.tokens import Tokens
from ourocc.link.script.tree import (
    Assertion,
    Assignment,
    Command,
    Data,
    Description,
    Node,
    Pattern,
    Region,
    Script,
    SegmentDescription,
    Selection,
    VersionNode,
    number_node,
)

_MAX_INCLUDES: Final = 20
_DATA_SIZES: Final = {"FILL": 0, "BYTE": 1, "SHORT": 2, "LONG": 4, "QUAD": 8, "SQUAD": 8}
_SECTION_KINDS: Final = ("NOLOAD", "READONLY", "INFO", "COPY", "DSECT", "OVERLAY")
_SORTS: Final = {
    "SORT": "name",
    "SORT_BY_NAME": "name",
    "SORT_BY_ALIGNMENT": "alignment",
    "SORT_BY_INIT_PRIORITY": "priority",
    "SORT_NONE": "none",
}
_SEGMENT_KINDS: Final = {
    "PT_NULL": elf.PT_NULL,
    "PT_LOAD": elf.PT_LOAD,
    "PT_DYNAMIC": elf.PT_DYNAMIC,
    "PT_INTERP": elf.PT_INTERP,
    "PT_NOTE": elf.PT_NOTE,
    "PT_SHLIB": elf.PT_SHLIB,
    "PT_PHDR": elf.PT_PHDR,
    "PT_TLS": elf.PT_TLS,
    "PT_GNU_EH_FRAME": elf.PT_GNU_EH_FRAME,
    "PT_GNU_STACK": elf.PT_GNU_STACK,
    "PT_GNU_RELRO": elf.PT_GNU_RELRO,
    "PT_GNU_PROPERTY": elf.PT_GNU_PROPERTY,
}
_SECTION_FLAGS: Final = {
    "SHF_WRITE": elf.SHF_WRITE,
    "SHF_ALLOC": elf.SHF_ALLOC,
    "SHF_EXECINSTR": elf.SHF_EXECINSTR,
    "SHF_MERGE": elf.SHF_MERGE,
    "SHF_STRINGS": elf.SHF_STRINGS,
    "SHF_LINK_ORDER": elf.SHF_LINK_ORDER,
    "SHF_GROUP": elf.SHF_GROUP,
    "SHF_TLS": elf.SHF_TLS,
}


class Includer:
    def include(self, name: str) -> Tokens:
        """The script that INCLUDE names."""
        raise NotImplementedError


@final
class Reader:
    def __init__(self, script: Script, tokens: Tokens, includer: Includer) -> None:
        self.script = script
        self.tokens = tokens
        self.includer = includer
        self.outer: list[Tokens] = []  # the scripts that include this one
        self.inputs: list[Input] = []

    def at_end(self) -> bool:
        """Steps into and out of included scripts, which may stand wherever a command can."""
        while True:
            if self.tokens.take(";"):
                continue
            if self.tokens.take_keyword("INCLUDE"):
                if len(self.outer) >= _MAX_INCLUDES:
                    raise self.tokens.error(f"INCLUDE is nested more than {_MAX_INCLUDES} deep")
                self.outer.append(self.tokens)
                self.tokens = self.includer.include(self.tokens.word())
            elif self.tokens.peek() or not self.outer:
                return not self.tokens.peek()
            else:
                self.tokens = self.outer.pop()

    def at_close(self) -> bool:
        if self.at_end():
            raise self.tokens.unexpected("'}'")
        return self.tokens.take("}")

    def read(self, mode: i64) -> None:
        script = self.script
        first = len(script.commands)
        had_sections = script.has_sections
        while not self.at_end():
            if self.simple_command(script.commands):
                continue
            tokens = self.tokens
            keyword = tokens.word()
            if keyword == "SECTIONS":
                script.has_sections = True
                self.sections()
            elif keyword == "INSERT":
                is_after = tokens.word() == "AFTER"
                script.insertions.append((tokens.word(), is_after, script.commands[first:]))
                del script.commands[first:]
                script.has_sections = had_sections
            elif keyword == "INPUT":
                self.files(mode)
            elif keyword == "STARTUP":
                self.inputs += [Input(FIRST_FILE, name, mode) for name in tokens.words()]
            elif keyword == "TARGET":
                mode = mode | BINARY if tokens.words() == ["binary"] else mode & ~BINARY
            elif keyword == "GROUP":
                self.inputs.append(Input(START_GROUP, "", 0))
                self.files(mode)
                self.inputs.append(Input(END_GROUP, "", 0))
            elif keyword == "MEMORY":
                self.memory()
            elif keyword == "PHDRS":
                self.segments()
            elif keyword == "VERSION":
                tokens.expect("{")
                while not self.at_close():
                    script.versions.append(read_version(self.tokens))
            elif keyword == "FORCE_COMMON_ALLOCATION":
                script.allocates_commons = True
            else:
                self.setting(keyword)

    def setting(self, keyword: str) -> None:
        script, tokens = self.script, self.tokens
        if tokens.peek() != "(":
            raise tokens.error(f"syntax error: unknown or unsupported command '{keyword[:40]}'")
        words = tokens.words()
        if keyword == "EXTERN":
            script.externs += words
        elif keyword == "SEARCH_DIR":
            script.directories += words
        elif keyword == "NOCROSSREFS":
            script.separate.append(words)
        elif keyword == "OUTPUT" and len(words) == 1:
            script.output = words[0]
        elif keyword == "OUTPUT_FORMAT" and words:
            script.format = script.format or words[0]
        elif keyword == "REGION_ALIAS" and len(words) == 2 and words[1] in script.regions:
            script.regions[words[0]] = script.regions[words[1]]
        elif keyword != "OUTPUT_ARCH":  # the inputs tell that
            raise tokens.error(f"unknown, unsupported or malformed command '{keyword}'")

    def files(self, mode: i64) -> None:
        tokens = self.tokens
        tokens.expect("(")
        while not tokens.take(")"):
            name = tokens.word()
            if name == "AS_NEEDED":
                for needed in tokens.words():
                    self.add_file(needed, mode | AS_NEEDED)
            else:
                self.add_file(name, mode)
            tokens.take(",")

    def add_file(self, name: str, mode: i64) -> None:
        kind = LIBRARY if name.startswith("-l") else FILE
        self.inputs.append(Input(kind, name[2:] if kind == LIBRARY else name, mode))

    def simple_command(self, commands: list[Command]) -> bool:
        """An assignment, ASSERT or ENTRY, which may stand anywhere."""
        tokens = self.tokens
        start = tokens.index
        name = tokens.name()
        where = tokens.where()
        if name == "ASSERT":
            tokens.index = start
            tokens.nodes = 0
            commands.append(Assertion(where, tokens.unary(0)))
        elif name == "ENTRY" and tokens.take("("):
            self.script.entry = tokens.word()
            tokens.expect(")")
        elif name in ("PROVIDE", "PROVIDE_HIDDEN", "HIDDEN") and tokens.take("("):
            assignment = read_assignment(tokens, tokens.word("(){},;="))
            if assignment is None:
                raise tokens.unexpected("'='")
            assignment.is_provided, assignment.is_hidden = name != "HIDDEN", name != "PROVIDE"
            commands.append(assignment)
            tokens.expect(")")
        else:
            assignment = read_assignment(tokens, name) if name else None
            if assignment is None:
                tokens.index = start
                return False
            commands.append(assignment)
            if not tokens.take(","):
                tokens.expect(";")
        return True

    def sections(self) -> None:
        self.tokens.expect("{")
        while not self.at_close():
            if self.simple_command(self.script.commands):
                continue
            name = self.tokens.word("(){},;:")
            description = Description(self.tokens.where(), name)
            if name == "OVERLAY":
                self.overlay(description)
                continue
            self.heading(description)
            self.body(description)
            self.trailer(description)
            self.script.commands.append(description)

    def heading(self, description: Description) -> None:
        tokens = self.tokens
        if not self.section_kind(description) and tokens.peek() != ":":
            description.address = tokens.expression()
            self.section_kind(description)
        tokens.expect(":")
        while tokens.peek() != "{":
            keyword = tokens.name()
            if keyword == "AT":
                description.load_address = tokens.enclosed()
            elif keyword == "ALIGN":
                description.alignment = tokens.enclosed()
            elif keyword == "SUBALIGN":
                description.input_alignment = tokens.enclosed()
            elif keyword in ("ONLY_IF_RO", "ONLY_IF_RW", "NOCROSSREFS"):
                description.constraint = keyword
            elif keyword == "ALIGN_WITH_INPUT":
                description.is_padded_alike = True
            else:
                raise tokens.unexpected("'{'")

    def section_kind(self, description: Description) -> bool:
        tokens = self.tokens
        start = tokens.index
        if tokens.take("("):
            kind = tokens.name()
            if (not kind or kind in _SECTION_KINDS) and tokens.take(")"):
                description.kind = kind
                return True
        tokens.index = start
        return False

    def body(self, description: Description) -> None:
        self.tokens.expect("{")
        while not self.at_close():
            if self.simple_command(description.commands):
                continue
            tokens = self.tokens
            start = tokens.index
            keyword = tokens.name()
            if keyword in _DATA_SIZES and tokens.peek() == "(":
                size = _DATA_SIZES[keyword]
                description.commands.append(Data(tokens.where(), size, tokens.enclosed()))
            elif keyword == "KEEP" and tokens.take("("):
                selection = self.selection()
                selection.is_kept = True
                description.commands.append(selection)
                tokens.expect(")")
            elif keyword != "CONSTRUCTORS":  # which means nothing for ELF
                tokens.index = start
                description.commands.append(self.selection())

    def selection(self) -> Selection:
        tokens = self.tokens
        selection = Selection(tokens.where(), "*")
        if tokens.take_keyword("INPUT_SECTION_FLAGS"):
            for flag in " ".join(tokens.words()).replace("&", " ").split():
                if flag.lstrip("!") not in _SECTION_FLAGS:
                    raise tokens.error(f"unknown section flag '{flag}'")
                if flag.startswith("!"):
                    selection.refused_flags |= _SECTION_FLAGS[flag.lstrip("!")]
                else:
                    selection.required_flags |= _SECTION_FLAGS[flag]
        skipped = tokens.words() if tokens.take_keyword("EXCLUDE_FILE") else []
        selection.files = tokens.word()
        if selection.files in _SORTS:
            selection.files = "".join(tokens.words())
            selection.sorts.append("file")
        if not tokens.take("("):
            selection.patterns.append((Pattern("*"), skipped))
            return selection
        depth = 1
        also_skipped: list[str] = []
        while depth:
            if tokens.take(")"):
                depth -= 1
            elif tokens.take_keyword("EXCLUDE_FILE"):
                also_skipped = tokens.words()
            elif not tokens.take(","):
                word = tokens.word()
                if word in _SORTS and tokens.take("("):
                    depth += 1
                    if _SORTS[word] not in selection.sorts:
                        selection.sorts.append(_SORTS[word])
                else:
                    selection.patterns.append((Pattern(word), skipped + also_skipped))
                    also_skipped = []
        return selection

    def trailer(self, description: Description) -> None:
        tokens = self.tokens
        while True:
            if tokens.take(">"):
                description.region = tokens.name()
            elif tokens.take_keyword("AT") and tokens.take(">"):
                description.load_region = tokens.name()
            elif tokens.take(":"):
                description.segments = [*(description.segments or []), tokens.name()]
            elif tokens.take("="):
                description.fill = tokens.expression()
            else:
                tokens.take(",")
                return

    def overlay(self, common: Description) -> None:
        """Sections that run at one address and are loaded one after another."""
        self.heading(common)
        self.tokens.expect("{")
        members: list[Description] = []
        while not self.at_close():
            member = Description(self.tokens.where(), self.tokens.word())
            self.body(member)
            self.trailer(member)
            members.append(member)
        self.trailer(common)
        commands = self.script.commands
        names = [member.section.name for member in members]
        if common.constraint:
            self.script.separate.append(names)
        address, load, size = common.address, common.load_address, number_node(0)
        for member in members:
            name = member.section.name
            member.address, member.load_address, member.is_overlaid = address, load, True
            member.region = common.region
            member.load_region = common.load_region
            member.segments = member.segments or common.segments
            member.fill = member.fill or common.fill
            commands.append(member)
            start = Node("LOADADDR", [], name)
            address = Node("ADDR", [], names[0])
            load = Node("+", [start, Node("SIZEOF", [], name)])
            size = Node("MAX", [size, Node("SIZEOF", [], name)])
            plain = "".join([each for each in name if each.isalnum() or each == "_"])
            for prefix, value in (("__load_start_", start), ("__load_stop_", load)):
                bound = Assignment(member.where, prefix + plain, value)
                bound.is_provided = True
                commands.append(bound)
        if members and address is not None:
            commands.append(Assignment(common.where, ".", Node("+", [address, size])))

    def memory(self) -> None:
        self.tokens.expect("{")
        while not self.at_close():
            tokens = self.tokens
            name = tokens.word("(){},;:")
            attributes = "".join(tokens.words()).lower() if tokens.peek() == "(" else ""
            tokens.expect(":")
            bounds: list[Node] = []
            for spellings in (("origin", "org", "o"), ("length", "len", "l")):
                if tokens.name().lower() not in spellings:
                    raise tokens.unexpected(spellings[0].upper())
                tokens.expect("=")
                bounds.append(tokens.expression())
                tokens.take(",")
            self.script.regions[name] = Region(name, attributes, bounds[0], bounds[1])

    def segments(self) -> None:
        self.tokens.expect("{")
        while not self.at_close():
            tokens = self.tokens
            name = tokens.word()
            word = tokens.name()
            if word not in _SEGMENT_KINDS and not word[:1].isdigit():
                raise tokens.error(f"unknown segment type '{word}'")
            kind = _SEGMENT_KINDS[word] if word in _SEGMENT_KINDS else tokens.number(word).number
            segment = SegmentDescription(name, kind & 0xFFFFFFFF)
            while not tokens.take(";"):
                word = tokens.name()
                if word == "FILEHDR" or word == "PHDRS":
                    segment.has_headers = True
                elif word == "FLAGS":
                    segment.flags = tokens.enclosed()
                elif word == "AT":
                    segment.load_address = tokens.enclosed()
                else:
                    raise tokens.unexpected("';'")
            self.script.segments.append(segment)


def read_assignment(tokens: Tokens, name: str) -> Assignment | None:
    """What follows a symbol's name, if that is an assignment."""
    where = tokens.where()
    if tokens.take("="):
        return Assignment(where, name, tokens.expression())
    for operator in ("+", "-", "*", "/", "<<", ">>", "&", "|", "^"):
        if tokens.take(operator + "="):
            value = Node(operator, [Node("name", [], name), tokens.expression()])
            return Assignment(where, name, value)
    return None


def read_version(tokens: Tokens) -> VersionNode:
    """One node of a version script, which is also the form of a dynamic list."""
    node = VersionNode("" if tokens.peek() == "{" else tokens.word())
    tokens.expect("{")
    patterns = node.exported
    depth = 1
    while depth:
        if tokens.take("}"):
            depth -= 1
        elif not tokens.take(";"):
            word = tokens.word("{};:")
            is_literal = tokens.was_quoted
            if word in ("global", "local") and tokens.take(":"):
                patterns = node.exported if word == "global" else node.hidden
            elif word == "extern" and tokens.peek() == '"':
                language = tokens.word()
                if language != "C":
                    raise tokens.error(f'extern "{language}" names are not supported')
                tokens.expect("{")
                depth += 1
            else:
                patterns.append(Pattern(word, is_literal))
    while tokens.peek() and not tokens.take(";"):
        node.parents.append(tokens.word())
    return node
