import ast
from collections import defaultdict
from pathlib import Path

from ourocc import launch


def test_a_name_that_catches_exceptions_has_one_type_in_its_function():
    """mypy allows a second type there, and the compiled code then raises TypeError."""
    for path in Path(launch.__file__).parent.rglob("*.py"):
        for function in ast.walk(ast.parse(path.read_text())):
            if not isinstance(function, ast.FunctionDef):
                continue
            caught, assigned = defaultdict(set), set()
            for node in ast.walk(function):
                if isinstance(node, ast.ExceptHandler) and node.name:
                    caught[node.name].add(ast.unparse(node.type))
                elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                    assigned.add(node.id)
                elif isinstance(node, ast.arg):
                    assigned.add(node.arg)
            for name, types in caught.items():
                assert len(types) == 1 and name not in assigned, f"{path}: {function.name}: {name}"
