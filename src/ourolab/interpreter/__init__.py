"""Runs ourocc's IR as docs/ir.md defines it, from lowering until the ABI is applied."""
