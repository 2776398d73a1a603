"""The bits of `Word.usage`: what the parser has asked of a name, and done with it.

They say what a declaration in a header depends on: see parse/checks.py.
"""

from typing import Final

LOOKED_UP: Final = 1  # and file scope gave the answer
TESTED: Final = 2  # likewise, but only for whether it is a typedef
DECLARED: Final = 4  # at file scope
LINKED_INSIDE: Final = 8  # declared with linkage in a block
BOUND_INSIDE: Final = 16
TAG_NAMED: Final = 32  # at file scope, which declares it if need be
TAG_SOUGHT: Final = 64  # from an inner scope, and file scope gave the answer
TAG_DEFINED: Final = 128  # at file scope
USES_STATIC: Final = 256  # an expression has named what has internal linkage
