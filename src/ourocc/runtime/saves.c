/* RISC-V's shared prologues and epilogues, for objects that were compiled with -msave-restore.
 * Number N keeps ra and N of s0 to s11, from the top of a frame that is a multiple of 16 bytes.
 * A prologue is called with its own return address in t0. */

#ifdef __riscv
__asm__(".macro each move, count\n"
        "  .set .Lsize, (\\count + 2) / 2 * 16\n"
        "  .ifc \\move, sd; addi sp, sp, -.Lsize; .endif\n"
        "  \\move ra, .Lsize - 8(sp)\n"
        "  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11\n"
        "    .if \\n < \\count; \\move s\\n, .Lsize - 16 - 8 * \\n(sp); .endif\n"
        "  .endr\n"
        ".endm\n"
        ".macro begin name; .globl \\name; .hidden \\name; .type \\name, @function; \\name:; .endm\n"
        ".pushsection .text\n"
        ".irp count, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12\n"
        "  begin __riscv_save_\\count; each sd, \\count; jr t0\n"
        "  begin __riscv_restore_\\count; each ld, \\count; addi sp, sp, .Lsize; ret\n"
        ".endr\n"
        ".popsection");
#endif
