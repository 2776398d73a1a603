"""The virtual machines, and the small kernel that each needs."""

from dataclasses import dataclass

# On top of tinyconfig: -O2, two processors, a console, and modules that test code patching.
_EVERYWHERE = """CC_OPTIMIZE_FOR_PERFORMANCE=y PRINTK=y BUG=y TTY=y BLK_DEV_INITRD=y BINFMT_ELF=y
    PROC_FS=y SMP=y JUMP_LABEL=y MODULES=y KALLSYMS=y RUNTIME_TESTING_MENU=y TEST_STATIC_KEYS=m
    FUTEX=y VT=n INPUT=n LEGACY_PTYS=n UNIX98_PTYS=n PROC_SYSCTL=n
    RD_GZIP=n RD_BZIP2=n RD_LZMA=n RD_XZ=n RD_LZO=n RD_LZ4=n RD_ZSTD=n"""
_UART = "SERIAL_8250=y SERIAL_8250_CONSOLE=y"
# A PC's second processor and its power switch are found through ACPI.
_PC = f"""{_UART} KERNEL_GZIP=y EARLY_PRINTK=y PCI=y ACPI=y
    ACPI_AC=n ACPI_BATTERY=n ACPI_FAN=n ACPI_PROCESSOR=n"""


@dataclass(frozen=True)
class Machine:
    arch: str  # Kbuild's name for it
    image: str
    emulator: str
    console: str
    options: str

    def small_configuration(self) -> list[str]:
        return f"{_EVERYWHERE} {self.options}".split()


MACHINES = {
    "x86_64": Machine(
        "x86_64",
        "arch/x86/boot/bzImage",
        "qemu-system-x86_64 -M pc -cpu max",
        "ttyS0",
        f"64BIT=y {_PC}",
    ),
    "i686": Machine(
        "i386",
        "arch/x86/boot/bzImage",
        "qemu-system-i386 -M pc -cpu coreduo",  # Linux warns that "max" is no multiprocessor
        "ttyS0",
        f"M686=y {_PC}",
    ),
    "aarch64": Machine(
        "arm64",
        "arch/arm64/boot/Image",
        "qemu-system-aarch64 -M virt -cpu cortex-a57",
        "ttyAMA0",
        "SERIAL_AMBA_PL011=y SERIAL_AMBA_PL011_CONSOLE=y",
    ),
    "riscv64": Machine(
        "riscv",
        "arch/riscv/boot/Image",
        "qemu-system-riscv64 -M virt",
        "ttyS0",
        f"NONPORTABLE=n MMU=y FPU=y RISCV_ISA_C=y RISCV_ISA_FALLBACK=y {_UART}"
        " SERIAL_OF_PLATFORM=y",
    ),
}
