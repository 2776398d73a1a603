"""Our AArch64 and RISC-V assemblers, beside GNU's."""

from cross import Tools
from gnu_as import describe

from ourocc.asm.object_streamer import ObjectStreamer
from ourocc.asm.options import Options
from ourocc.base.diagnostics import Diagnostics
from ourocc.base.render import render
from ourocc.base.source import Sources
from ourocc.targets.aarch64.assembler import A64Machine
from ourocc.targets.riscv.assembler import RiscvMachine

MACHINES = {"aarch64": A64Machine, "riscv64": RiscvMachine}
EVERYTHING = {
    "aarch64": ["-march=armv8.5-a+crypto+sha3+fp16+rng+memtag+profile"],
    "riscv64": ["-march=rv64gc_zba_zbb_zbs_zicbom_zicboz_zihintpause_svinval", "-mno-relax"],
}


def assemble(architecture, text, arguments=()):
    """The object, empty on error, and the diagnostics' text."""
    diagnostics = Diagnostics(Sources())
    streamer = ObjectStreamer(MACHINES[architecture](), diagnostics, Options(list(arguments)))
    streamer.assemble_file("t.s", text.encode())
    return streamer.finish(), render(diagnostics)


def assemble_both(architecture, text, folder):
    """What each assembler makes of the text."""
    arguments = EVERYTHING[architecture]
    (folder / "t.s").write_text(text)
    Tools(architecture, folder).gnu("as", "-W", *arguments, "t.s", "-o", "t.o")
    ours, complaints = assemble(architecture, text, arguments)
    assert ours, complaints
    return describe(ours), describe((folder / "t.o").read_bytes())
