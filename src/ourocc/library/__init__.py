"""The interface for Python programs. `ourocc` itself exports its names.

This package is never compiled, so that `help` and `inspect` see it as it is written.
"""

import ourocc.packages  # noqa: F401
