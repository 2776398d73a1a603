"""Writes one case: statements over whatever variables its generator has brought into scope."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from random import Random

from ourolab.fuzz.cases import Case, optional
from ourolab.fuzz.machines import Machine
from ourolab.fuzz.terms import INT, INTEGERS, U64, Integer, Term, Terms, any_of

Statement = Callable[[int], str]  # given how much deeper it may nest
Place = Callable[[], Term]  # an lvalue, whose index may be drawn anew each time


class Writer:
    def __init__(self, random: Random, machine: Machine, name: str) -> None:
        self.random = random
        self.machine = machine
        self.name = name
        self.terms = Terms(random, self.leaf, list(INTEGERS))
        self.values = [any_of("x", U64), any_of("y", U64)]  # never assigned
        self.places: list[Place] = []
        self.statements: list[Statement] = [*[self.assignment] * 3, self.observation]
        self.definitions: list[str] = []
        self.functions = 0
        self.names = 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def fresh(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def global_name(self, stem: str) -> str:
        return self.fresh(f"{self.name}_{stem}")

    def type(self) -> Integer:
        return self.random.choice(self.terms.types)

    def leaf(self) -> Term:
        if self.places and self.chance(0.7):
            return self.random.choice(self.places)()
        return self.random.choice(self.values)

    def term(self, depth: int = 2) -> Term:
        return self.terms.draw(self.random.randint(0, depth))

    def condition(self) -> str:
        return self.terms.condition(self.random.randint(0, 1)).text

    def index(self, length: int) -> str:
        """Into an array whose length is a power of two."""
        if self.chance(0.6):
            return str(self.random.randrange(length))
        return self.random.choice(self.values).masked(length - 1).text

    # Scopes

    @contextmanager
    def scope(self) -> Iterator[None]:
        values, places, statements = self.values.copy(), self.places.copy(), self.statements.copy()
        yield
        self.values, self.places, self.statements = values, places, statements

    def offer(self, text: str, type: Integer) -> None:
        self.places.append(lambda: any_of(text, type))

    def offer_array(self, text: str, type: Integer, length: int) -> None:
        self.places.append(lambda: any_of(f"{text}[{self.index(length)}]", type))

    def variable(self, type: Integer | None = None, qualifier: str = "") -> str:
        type, name, value = type or self.type(), self.fresh("v"), self.term(1)
        self.offer(name, type)
        return f"{qualifier}{type.name} {name} = {value};\n"

    def variables(self, least: int, most: int) -> str:
        return "".join(self.variable() for _ in range(self.random.randint(least, most)))

    def global_variable(self) -> None:
        type, name = self.type(), self.global_name("g")
        storage = self.random.choice(["", "static ", "static ", "__thread ", "static __thread "])
        self.definitions.append(f"{storage}{type.name} {name}[2] = {{{self.terms.constant()}}};")
        self.offer_array(name, type, 2)

    # Statements

    def block(self, most: int, depth: int) -> str:
        count = self.random.randint(1, most)
        chosen = [self.random.choice(self.statements) for _ in range(count)]
        return "".join(optional(statement(depth) + "\n") for statement in chosen)

    def assignment(self, depth: int) -> str:
        if not self.places:
            return self.observation(depth)
        place = self.random.choice(self.places)()
        if self.chance(0.7):
            return f"{place} = {self.term()};"
        return f"{place} {self.random.choice('+-*^|&')}= ({_wrapping(place.type)}){self.term()};"

    def observation(self, depth: int) -> str:
        return f"h = h * 33 + {self.term()};"

    def branch(self, depth: int) -> str:
        if depth <= 0:
            return self.assignment(depth)
        text = f"if ({self.condition()}) {{\n{self.block(2, depth - 1)}}}"
        return text + (f" else {{\n{self.block(2, depth - 1)}}}" if self.chance(0.5) else "")

    def loop(self, depth: int, body: Callable[[], str] | None = None) -> str:
        if depth <= 0:
            return self.assignment(depth)
        counter = self.fresh("i")
        bound = self.random.choice(
            ["3", "9", *[self.random.choice(self.values).masked(7).text] * 3]
        )
        with self.scope():
            self.values += [Term(counter, INT, 0, 8)] * 2
            self.statements.append(lambda _: f"if ({self.condition()}) {self.way_out()};")
            text = body() if body else self.block(4, depth - 1)
        return f"for (int {counter} = 0; {counter} < {bound}; {counter}++) {{\n{text}}}"

    def way_out(self) -> str:
        return self.random.choice(["break", "continue", "return h"])

    def allow_control(self) -> None:
        self.statements += [self.branch, self.loop]

    # Functions

    def define(self, head: str, body: str) -> None:
        """The body has `h` to gather what it sees in, and that is returned."""
        self.functions += 1
        self.definitions.append(f"{head} {{\nu64 h = 0;\n{body}return h;\n}}")

    def everything_seen(self) -> str:
        return "".join(optional(f"h = h * 33 + {place()};\n") for place in self.places)

    def finish(self, body: str, element_sizes: tuple[int, ...] = (), restrict: str = "") -> Case:
        head = f"NOIPA u64 {self.name}(void *p, void *q, void *{restrict}r, u64 x, u64 y)"
        self.define(head, body)
        arguments = ", ".join([f'"{self.name}"', self.name, *map(str, element_sizes)])
        driver = "arrays" if element_sizes[2:] else "loop" if element_sizes else "plain"
        trial = f"try_{driver}({arguments});"
        text = "\n".join(self.definitions)
        return Case(self.name, text, trial, self.functions, element_sizes=element_sizes)


def _wrapping(type: Integer) -> str:
    """What makes arithmetic with a value of this type unsigned."""
    return "unsigned __int128" if type.bits > 64 else "u64" if type.bits > 32 else "unsigned"
