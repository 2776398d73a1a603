"""What load/store machines with fixed-width instructions share: AArch64 and RISC-V.

    forms.py, table.py        instruction rows, and how operands become their bits
    assembler.py, syntax.py   encoding, fixups and the frame of the text parser
    target.py                 what a machine tells the rules below
    rules.py, operands.py,
    calls.py, control.py      the selection rules that differ only in mnemonics
    macros.py                 steps that become several instructions after allocation
    emitter.py                frames, far offsets and far branches
    constraints.py            the common part of `asm` operands

Integer registers are numbered from 0 and floating-point ones from 32.
"""
