"""Importing this makes the packages that most jobs use, which hold no code.

Compiled, it takes them straight from the one library. Python would find and load a file for each,
which is a tenth of a short run.
"""

# ruff: noqa: F401
import ourocc.analysis
import ourocc.asm
import ourocc.base
import ourocc.check
import ourocc.codegen
import ourocc.codegen.allocation
import ourocc.codegen.debug
import ourocc.codegen.legalise
import ourocc.codegen.legalise.vector
import ourocc.context
import ourocc.driver
import ourocc.driver.tools
import ourocc.dwarf
import ourocc.elf
import ourocc.flow
import ourocc.ir
import ourocc.ir.rules
import ourocc.link
import ourocc.link.machines
import ourocc.link.script
import ourocc.lower
import ourocc.lto
import ourocc.opt
import ourocc.opt.instrument
import ourocc.opt.loops
import ourocc.opt.vector
import ourocc.parse
import ourocc.preprocess
import ourocc.targets
import ourocc.targets.x86
import ourocc.targets.x86.select
import ourocc.tree
import ourocc.warn
