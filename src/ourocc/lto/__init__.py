"""Link-time optimisation, as docs/lto.md describes it.

An object is compiled as usual, and recording.py adds IR to it. At a link, planning.py picks the
functions that gain from other files, recompiling.py compiles those again as a patch for each
object, and patching.py puts them in the place of the old ones.
"""
