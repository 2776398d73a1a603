"""Rewrite rules: simpler ways to compute a pure operation.

The builder applies them to each new instruction, and value numbering to each old one. A rule
returns an equal value, building it if need be, or None. A rule must make progress, and must not
count on use counts: they are not kept up. Constants end up as the right operand.
"""
