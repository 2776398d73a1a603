"""Chance programs for the linker: objects, archives and shared libraries that share a few names.

Every object reports from a constructor what each name means to it. So the output shows which
members were taken, which libraries were loaded and in what order, and how each name was bound.
"""

import random
from dataclasses import dataclass, field

OBJECT, ARCHIVE, LIBRARY = "object", "archive", "library"
_NAMES = [kind + str(number) for kind in "fvt" for number in range(4)]  # functions, variables, TLS


@dataclass
class Item:
    """A piece of C that can be left out by itself."""

    text: str
    probe: str = ""  # a statement for its object's report


@dataclass
class Unit:
    name: str
    flags: list[str]
    items: list[Item]


@dataclass
class Module:
    """A file on a link's command line, or the program itself."""

    name: str
    kind: str
    units: list[Unit]
    options: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)  # other modules' files, and options among them
    versions: list[str] = field(default_factory=list)  # the lines of its version script

    @property
    def file(self) -> str:
        return {OBJECT: "%s.o", ARCHIVE: "lib%s.a", LIBRARY: "lib%s.so"}[self.kind] % self.name


@dataclass
class Case:
    modules: list[Module]  # each uses only those before it
    program: Module
    is_stripped: bool


def source_of(unit: Unit) -> str:
    probes = "\n".join(f"    {item.probe}" for item in unit.items if item.probe)
    return "\n".join(
        [
            "int printf(const char *, ...);",
            "extern unsigned long getauxval(unsigned long);",
            *(item.text for item in unit.items),
            "__attribute__((constructor)) static void report(void) {",
            f'    printf("\\n{unit.name}:");',
            probes,
            "}\n",
        ]
    )


class Generator:
    def __init__(self, seed: int, target: str) -> None:
        self.chance = random.Random(seed)
        self.target = target
        self.serial = 0
        self.mode = self.pick(
            "-pie", "-pie", "-pie", "-no-pie", "-no-pie", "-static", "-static-pie"
        )
        if self.mode == "-static-pie" and target == "riscv64":  # its C library has no rcrt1.o
            self.mode = "-static"
        # There GNU ld 2.40 loses another relocation when an indirect function's address is taken.
        self.has_resolvers = target != "riscv64"
        self.names = self.chance.sample(_NAMES, self.chance.randint(2, 7))
        self.has_thread_data = self.maybe(0.5)
        self.defined: list[str] = []
        self.protection = "noipa"  # the attribute that leaves each call for the linker to bind

    def pick(self, *choices: str) -> str:
        return self.chance.choice(choices)

    def maybe(self, probability: float) -> bool:
        return self.chance.random() < probability

    def some(self, probability: float, *choices: str) -> list[str]:
        return [choice for choice in choices if self.maybe(probability)]

    def fresh(self) -> int:
        self.serial += 1
        return self.serial

    def size(self) -> int:
        return self.chance.randint(1, self.chance.choice([4, 40, 1100, 5000]))

    def alignment(self) -> int:
        return self.chance.choice([4, 4, 4, 8, 16, 16, 32, 64, 256, 4096, 16384])

    def case(self) -> Case:
        modules: list[Module] = []
        kinds = [OBJECT, ARCHIVE] + [LIBRARY] * 3 * ("static" not in self.mode)
        for number in range(self.chance.choice([0, 1, 2, 2, 3, 3, 4])):
            modules.append(self.module(f"m{number}", self.pick(*kinds), modules))
        program = Module("program", OBJECT, [], [self.mode])
        program.units = self.units("p", self.chance.randint(1, 2), False, [])
        program.inputs = self.inputs(modules, 0.85)
        program.options += self.link_options() + self.some(0.15, "-rdynamic")
        return Case(modules, program, self.maybe(0.2))

    def module(self, name: str, kind: str, earlier: list[Module]) -> Module:
        module = Module(name, kind, [])
        versions = [f"{name}_1", f"{name}_2"] if kind == LIBRARY and self.maybe(0.4) else []
        count = self.chance.randint(1, 2)
        module.units = self.units(name + "u", count, kind == LIBRARY, versions, kind == ARCHIVE)
        if kind == LIBRARY:
            module.inputs = self.inputs([each for each in earlier if each.kind == LIBRARY], 0.6)
            module.options = self.link_options()
            module.options += self.some(0.08, "-Wl,-Bsymbolic")
            if self.target == "x86_64":  # elsewhere GNU ld binds thread-local variables too
                module.options += self.some(0.15, "-Wl,-Bsymbolic-functions")
            module.versions = self.version_script(versions)
        return module

    def inputs(self, modules: list[Module], probability: float) -> list[str]:
        words: list[str] = []
        for module in self.chance.sample(modules, len(modules)):
            if not self.maybe(probability):
                continue
            if module.kind == ARCHIVE and self.maybe(0.1):
                words.append(f"-Wl,--whole-archive,{module.file},--no-whole-archive")
            else:
                words += self.some(0.25, self.pick("-Wl,--as-needed", "-Wl,--no-as-needed"))
                words.append(module.file)
        # Whether GNU ld looks again at a group for an object within it is a matter of chance.
        if self.maybe(0.8) or any(word.endswith(".o") for word in words):
            return words
        return ["-Wl,--start-group", *words, "-Wl,--end-group"]

    def link_options(self) -> list[str]:
        options = "-z,now -z,norelro -z,noseparate-code --gc-sections --hash-style=sysv --no-relax"
        options += " -z,max-page-size=65536 --sort-common --sort-section=alignment --emit-relocs"
        options += " -z,pack-relative-relocs" * ("86" in self.target)
        return ["-Wl," + option for option in self.some(0.08, *options.split())]

    def version_script(self, versions: list[str]) -> list[str]:
        lines: list[str] = []
        patterns = self.chance.sample([*self.names, "f*", "v*", "t*", "?0", "?[12]", "*"], 6)
        for version, parent in zip(versions, ["", *versions], strict=False):
            lines.append(version + " {")
            for scope in self.some(0.7, "global", "local"):
                count = self.chance.randint(1, 2) if scope == "global" else 1
                lines.append(f"{scope}: " + " ".join(patterns.pop() + ";" for _ in range(count)))
            lines.append(f"}} {parent};")
        return lines

    def units(
        self, stem: str, count: int, is_shared: bool, versions: list[str], may_clash: bool = False
    ) -> list[Unit]:
        strong: set[str] = set()
        units = [Unit(f"{stem}{number}", self.flags(is_shared), []) for number in range(count)]
        for unit in units:
            for name in self.chance.sample(self.names, len(self.names)):
                is_free = name not in strong and (is_shared or name not in self.defined)
                if self.maybe(0.35):
                    must_yield = not is_free and not (may_clash and self.maybe(0.3))
                    unit.items.append(self.definition(name, must_yield, is_shared, versions))
                    strong.add(name)
                elif self.maybe(0.6 if name in self.defined else 0.08):
                    unit.items.append(self.reference(name))
            unit.items += [self.filler(unit.name) for _ in range(self.chance.randint(0, 5))]
            if any("ifunc" in item.text for item in unit.items):  # GNU ld lacks those relocations
                unit.flags = [flag for flag in unit.flags if flag != "-mcmodel=large"]
        self.defined += sorted(strong)
        return units

    def flags(self, is_shared: bool) -> list[str]:
        is_fixed = self.mode in ("-no-pie", "-static") and self.maybe(0.6)
        model = "-fPIC" if is_shared or self.maybe(0.3) else "-fno-pie" if is_fixed else "-fPIE"
        options = ["-ffunction-sections", "-fdata-sections", "-fno-plt", "-g"]
        options.append("-ftls-model=initial-exec")
        options += ["-mtls-dialect=gnu2", "-fcf-protection"] * ("86" in self.target)
        options += ["-mcmodel=large"] * (self.target == "x86_64")
        options += ["-mtls-dialect=trad"] * (self.target == "aarch64")
        return [model, self.pick("-O0", "-O1", "-O2"), *self.some(0.1, *options)]

    def definition(self, name: str, must_yield: bool, is_shared: bool, versions: list[str]) -> Item:
        tag, attributes = self.fresh(), []
        is_common = name[0] == "v" and self.maybe(0.35)
        if not is_common and (must_yield or self.maybe(0.2)):
            attributes.append("weak")
        if self.maybe(0.15 if is_shared else 0.04):
            attributes.append(f'visibility("{self.pick("protected", "hidden")}")')
        text, own = "", name
        if versions and not is_common and not attributes and self.maybe(0.4):
            sign = self.pick("@", "@@", "@@")
            own = name if sign == "@" and self.maybe(0.5) else f"{name}_{tag}"
            text = f'__asm__(".symver {own}, {name}{sign}{self.pick(*versions)}");\n'
        if name[0] == "f":
            body = f"(int *tag) {{ *tag = {tag}; return 0; }}"
            if "weak" in attributes or own != name or not (self.maybe(0.15) and self.has_resolvers):
                text += (
                    f"__attribute__(({', '.join([*attributes, self.protection])})) int {own}{body}"
                )
            else:
                attributes.append(f'ifunc("choose{tag}")')
                text += f"static int chosen{tag}{body}\n"
                text += f"static void *choose{tag}(void) {{ return chosen{tag}; }}\n"
                text += f"__attribute__(({', '.join(attributes)})) int {own}(int *);"
        else:
            attributes += [f"aligned({self.alignment()})"] + ["common"] * is_common
            may_hold = not is_common and (name[0] == "v" or self.has_thread_data)
            value = f" = {{{100 * tag}}}" if may_hold and self.maybe(0.7) else ""
            text += f"__attribute__(({', '.join(attributes)})) {'__thread ' * (name[0] == 't')}"
            text += f"int {own}[{self.size()}]{value};"
        # When GNU ld copies a variable it leaves the variable's other names behind, and we do not.
        is_used = self.maybe(0.7) and (own == name or name[0] != "v")
        return Item(text, self.use(own) if is_used else "")

    def reference(self, name: str) -> Item:
        is_weak = name[0] != "t" and self.maybe(0.25)
        declaration = {"f": "int %s(int *)", "v": "int %s[]", "t": "__thread int %s[]"}[name[0]]
        text = f"extern {declaration % name}{' __attribute__((weak))' * is_weak};"
        return Item(text, f"if ({name}) " * is_weak + self.use(name))

    def use(self, name: str) -> str:
        """Each use of a variable counts in it, which shows who shares it."""
        if name[0] == "f":
            call = f"{{ int tag; {name}(&tag);"
            if self.maybe(0.3):
                held = self.pick("", "static ")
                call = f"{{ int tag; {held}int (*volatile held)(int *) = {name}; held(&tag);"
            return f'{call} printf(" {name}=%d", tag); }}'
        if name[0] == "v" and self.maybe(0.3):
            return f'{{ static int *volatile held = {name}; printf(" {name}=%d", ++*held); }}'
        return f'printf(" {name}=%d", ++{name}[0]);'

    def filler(self, unit: str) -> Item:
        """What belongs to one object alone: data of every kind of section, and constructors."""
        tag = self.fresh()
        name, kind = f"own{tag}", self.chance.random()
        if kind < 0.2:
            return self.constructors(name)
        if kind < 0.27 and self.has_resolvers:
            return self.indirect_function(name, tag)
        if kind < 0.35:  # each module's own list, from all of its objects
            text = f'static const int {name} __attribute__((section("list"), used)) = {tag};\n'
            text += "extern const int __start_list[], __stop_list[];"
            loop = "for (const int *at = __start_list; at < __stop_list; at++)"
            return Item(text, f'{loop} printf(" list=%d", *at);')
        size, alignment = self.size(), self.alignment()
        storage, section, value = self.chance.choice(
            [
                ("const int", "", tag),
                ("const int", "", tag),
                ("const int", f"constants{tag % 2}", tag),
                ("int", "", tag),
                ("int", "", 0),
                ("int", f"data{tag % 2}", tag),
                ("__thread int", "", 0),
                ("__thread int", "", 0),
                ("__thread int", "", tag * self.has_thread_data),
                ("void *const", "", name),
            ]
        )
        if value == name:  # GNU ld would leave a hole in what the loader must protect
            alignment = min(alignment, 256)
        attributes = f"aligned({alignment})" + f', section("{section}")' * bool(section)
        text = f"static {storage} {name}[{size}] __attribute__(({attributes}))"
        text += f" = {{[{size - 1}] = (__typeof__(*{name})){value}}};" if value else ";"
        probe = f"{{ __typeof__(&*{name}) volatile at = {name};"
        last = f"at[{size - 1}]" + (
            " == at" if value == name else "" if "const" in storage else "++"
        )
        probe += f' printf(" {name}=%d+%d", {last}, (int)((unsigned long)at % {alignment})); }}'
        return Item(text, probe)

    def constructors(self, name: str) -> Item:
        names = [f"{name}_{number}" for number in range(self.chance.randint(1, 3))]
        text = "".join(f'static void {each}(void) {{ printf(" {each}"); }}\n' for each in names)
        section, priority = self.pick(".ctors", ".dtors", ".init_array", ".fini_array"), 0
        if self.maybe(0.5):
            priority = self.chance.randint(200, 202)
            section += f".{65535 - priority if 'tors' in section else priority:05}"
        attributes = f'section("{section}"), used, aligned(sizeof(void *))'
        table = f"static void (*{name}[])(void) __attribute__(({attributes}))"
        return Item(f"{text}{table} = {{{', '.join(names)}}};")

    def indirect_function(self, name: str, tag: int) -> Item:
        test = "1" if "static" in self.mode else "getauxval(6)"
        text = f"static int {name}_chosen(int *tag) {{ *tag = {tag}; return 0; }}\n"
        text += f"static void *{name}_choose(void) {{ return {test} ? {name}_chosen : 0; }}\n"
        text += f'static int f{name}(int *) __attribute__((ifunc("{name}_choose")));'
        return Item(text, self.use("f" + name))
