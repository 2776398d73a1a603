"""`%%c`, a cell of C for IPython and Jupyter."""

import shlex
from typing import Any

from ourocc.library.errors import CompileError
from ourocc.library.loading import load


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext ourocc` calls."""

    def run_cell(line: str, cell: str) -> None:
        """Compile the cell as C, and give what it exports as variables. Options go on this line."""
        try:
            library = load(cell, *shlex.split(line), name="<cell>")
        except (CompileError, ValueError) as error:
            raise error.with_traceback(None) from None
        shell.push({name: library[name] for name in dir(library) if name.isidentifier()})

    shell.register_magic_function(run_cell, "cell", "c")
