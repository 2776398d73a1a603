"""The settings of the optimiser and the code generator."""

from typing import Final, final

from mypy_extensions import i64, mypyc_attr

# What the code must be able to link into.
FIXED_ADDRESS: Final = 0
PIE: Final = 1
SHARED_LIBRARY: Final = 2

# Which functions get a stack guard.
PROTECT_NONE: Final = 0
PROTECT_MARKED: Final = 1
PROTECT_BUFFERS: Final = 2
PROTECT_STRONG: Final = 3
PROTECT_ALL: Final = 4

ZEROINGS: Final = "all all-arg all-gpr all-gpr-arg skip used used-arg used-gpr used-gpr-arg"


@final
@mypyc_attr(serializable=True)
class Settings:
    def __init__(self) -> None:
        self.level: i64 = 0
        self.for_size = False
        self.for_debugging = False  # -Og, whose level is 1
        self.relocation_model: i64 = PIE
        self.inline_functions = True
        self.tail_calls = True
        self.vectorises = True
        self.vectorises_statements = True
        self.unrolls_loops: bool | None = None  # None leaves it to the level, as for the next
        self.unswitches_loops: bool | None = None
        self.preferred_vector_width = ""  # in bits
        self.remarks: list[str] = []  # the kinds that -fopt-info asks for
        self.replaces_loops = True  # with calls to `memset` and its kin
        self.jump_tables = True
        self.disabled_passes: set[str] = set()  # and lesser transformations, by name
        self.shares_stack = True  # between scopes
        self.merges_constants = True  # whether the linker may
        self.keep_frame_pointer = False
        self.red_zone = True
        self.unwind_tables = True
        self.function_sections = False
        self.data_sections = False
        self.semantic_interposition = True
        self.features: set[str] = set()  # instruction-set extensions, by their -m names
        self.null_is_no_address = True
        self.zeros_in_bss = True
        self.uses_plt = True
        self.function_alignment: i64 = 0  # 0 leaves it to the level
        self.loop_alignment: i64 = 0  # likewise these three
        self.jump_alignment: i64 = 0  # of a block that nothing falls into
        self.label_alignment: i64 = 0
        self.stack_boundary: i64 = 0  # its logarithm; 0 leaves it to the ABI
        self.realigns_stack = False  # on entry, the stack is only sure to be aligned to a word
        self.code_model = ""
        self.fixed_registers: list[str] = []  # from -ffixed-
        self.architecture = ""  # from -march
        self.tuning = ""  # from -mtune; it is only checked
        self.strict_alignment = False
        self.clears_upper_halves = True  # with `vzeroupper`
        self.disabled_features: set[str] = set()  # those that the target would otherwise have
        self.machine_options: list[str] = []  # every -m option, but on x86
        self.has_conditional_move = True  # if not, a select is itself a branch
        self.is_16_bit = False
        self.register_parameters: i64 = 0  # -mregparm
        self.callee_pops = False  # -mrtd
        self.floating_unit = ""  # -mfpmath
        self.returns_records_in_registers = False
        self.debug = False
        self.describes_macros = False
        self.dwarf_version: i64 = 5
        self.debug_compression = ""
        self.splits_debugging = False
        self.has_options_section = False
        self.names_options_in_producer = False
        self.recorded_options = ""  # for those two
        self.has_tls_descriptors = False  # on x86
        self.tls_model = ""  # for variables that name none
        self.debug_prefix_map: list[tuple[str, str]] = []
        self.saves_every_register = False
        self.interrupt = ""  # in a handler, the privilege mode that it returns from
        self.counts_calls = False  # -pg
        self.counts_before_prologue = False  # by a call to __fentry__
        self.lists_counting = False  # in __mcount_loc
        # Hardening.
        self.stack_protector: i64 = PROTECT_NONE
        self.smallest_buffer: i64 = 8  # that PROTECT_BUFFERS guards
        self.guard_kind = ""  # "tls" or "global"; empty leaves it to the target
        self.guard_register = ""
        self.guard_symbol = ""
        self.guard_offset: i64 = -1
        self.probes_stack = False
        self.marks_branch_targets = False
        self.marks_entry: bool | None = None  # None leaves it to how the function is used
        self.suits_shadow_stack = False
        self.signs_returns = ""  # on AArch64: "non-leaf" or "all"
        self.zeroed_registers = "skip"  # as in -fzero-call-used-regs=
        self.indirect_thunk = "keep"  # or "thunk-extern"
        self.return_thunk = "keep"
        self.branches_by_register = False  # never through memory
        self.patchable_entry = ""  # as in -fpatchable-function-entry
        self.notes_lines = False  # -ftest-coverage
        # Sanitisers. The first four are sets of the bits in sanitisers.py.
        self.sanitisers: i64 = 0
        self.recovering_sanitisers: i64 = 0  # after whose report the program carries on
        self.trapping_sanitisers: i64 = 0
        self.sanitised_parts: i64 = 0
        self.shadow_offset = 0
        self.most_inline_checks: i64 = 0  # a function with as many accesses calls ASan to check
        # For those who work on the compiler.
        self.verify = False  # check the IR after each pass, and each register allocation
        self.pass_limit: i64 = -1
        self.only_passes: list[str] | None = None  # to run in place of the pipeline
        self.exempt_passes: list[str] = []
        self.dumped_passes: list[str] = []
        self.dumped_functions: list[str] = []
        self.dump_page = ""
        self.user_passes: list[object] = []  # each is called with every function's IR
        self.observers: list[object] = []  # each is called with a pass's name and its function

    def has_low_addresses(self) -> bool:
        """Whether code and small data lie at fixed addresses that fit 32 bits."""
        return self.relocation_model == FIXED_ADDRESS and self.code_model != "large"

    def may_branch_through_memory(self) -> bool:
        return self.indirect_thunk == "keep" and not self.branches_by_register

    def recorded_path(self, path: str) -> str:
        for old, new in reversed(self.debug_prefix_map):
            if path.startswith(old):
                return new + path[len(old) :]
        return path

    def is_traced(self) -> bool:
        is_named = bool(self.dumped_passes or self.exempt_passes) or self.only_passes is not None
        is_watched = bool(self.dump_page) or bool(self.observers)
        return self.verify or self.pass_limit >= 0 or is_named or is_watched

    def copy(self) -> "Settings":
        from copy import copy

        return copy(self)
