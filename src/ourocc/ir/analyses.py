"""The analyses whose results are kept in the IR, as bits of `Function.known`.

Each sets its bit when it is computed. The pass manager clears those that a pass does not keep.
"""

from typing import Final

ORDER: Final = 1  # the blocks are reachable, in reverse postorder, and know their `order`
DOMINATORS: Final = 2  # `Block.dominator`, `Block.dominates`
LOOPS: Final = 4  # `Function.loops`, `Block.loop`
FREQUENCIES: Final = 8  # `Block.frequency`, `Block.is_cold`
USES: Final = 16  # there is no dead code, and `Value.uses` counts users
ESCAPES: Final = 32  # `Slot.escapes`

GRAPH: Final = ORDER | DOMINATORS | LOOPS  # what a pass keeps by leaving the edges alone
