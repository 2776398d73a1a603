"""The sets of words that A64 has as operands and as parts of mnemonics."""

from typing import Final

from ourocc.targets.risc.table import numbered

CONDITIONS: Final = "eq ne cs cc mi pl vs vc hi ls ge lt gt le al nv"

_SETS: Final = {
    "atomic": "add=0 clr=1000 eor=2000 set=3000 smax=4000 smin=5000 umax=6000 umin=7000",
    "barrier": "- oshld oshst osh - nshld nshst nsh - ishld ishst ish - ld st sy",
    "cond": CONDITIONS + " hs=2 lo=3",
    "control": "c0 c1 c2 c3 c4 c5 c6 c7 c8 c9 c10 c11 c12 c13 c14 c15",
    "csync": "csync",
    "exchange": "=0 a=400000 l=8000 al=408000",
    "extend32": "uxtb uxth uxtw - sxtb sxth sxtw lsl=2",
    "extend64": "- - - uxtx - - - sxtx lsl=3",
    "half": "=0 2=40000000",
    "landing": "- c j jc",
    "load": "r=0 rb=c0000000 rh=80000000 rsb=c0c00000 rsh=80c00000 rsw=40c00000",
    "lsl": "lsl",
    "move": "st=0 ld=400000",
    "msl": "msl",
    "opposite": "ne eq cc cs pl mi vc vs ls hi lt ge le gt lo=2 hs=3",
    "order": "=0 a=800000 l=400000 al=c00000",
    "rotate": "lsl lsr asr ror",
    "shift": "lsl lsr asr",
    "sign": "s=0 u=20000000",
    "size": "=0 b=80000000 h=c0000000",
    "state": "daifset=1806 daifclr=1807",
    "store": "r=0 rb=c0000000 rh=80000000",
    "switch": "spsel=5 uao=3 pan=4 ssbs=1801 dit=1802",
    "sy": "sy=f",
    "widen": "uxtb uxth uxtw - sxtb sxth sxtw",
}

# Each hexadecimal digit is a field of the encoding: op1, CRn, CRm and op2, after op0 if there
# are five. A `*` stands for 1, 2 and 3, with op1 0, 4 and 6; a `%` adds 12, with op1 5.
_SYSTEM: Final = {
    "at": "s1e1r=0780 s1e1w=0781 s1e0r=0782 s1e0w=0783 s1e2r=4780 s1e2w=4781 s12e1r=4784"
    " s12e1w=4785 s12e0r=4786 s12e0w=4787 s1e3r=6780 s1e3w=6781",
    "dc": "ivac=0761 isw=0762 csw=07a2 cisw=07e2 zva=3741 gva=3743 gzva=3744 cvac=37a1"
    " cvau=37b1 cvap=37c1 cvadp=37d1 civac=37e1",
    "ic": "ivau=3751",
    "icall": "ialluis=0710 iallu=0750",
    "tlbi": "vae1is=0831 aside1is=0832 vaae1is=0833 vale1is=0835 vaale1is=0837 vae1=0871"
    " aside1=0872 vaae1=0873 vale1=0875 vaale1=0877 ipas2e1is=4801 ipas2le1is=4805 vae2is=4831"
    " vale2is=4835 ipas2e1=4841 ipas2le1=4845 vae2=4871 vale2=4875 vae3is=6831 vae3=6871"
    " rvae1is=0821 rvaae1is=0823 rvale1is=0825 rvaale1is=0827 rvae1=0861 rvaae1=0863"
    " rvale1=0865 rvaale1=0867",
    "tlbiall": "vmalle1is=0830 vmalle1=0870 alle2is=4830 alle1is=4834 vmalls12e1is=4836"
    " alle2=4870 alle1=4874 vmalls12e1=4876 alle3is=6830 alle3=6870",
    "system": "midr_el1=30000 mpidr_el1=30005 revidr_el1=30006 id_aa64pfr0_el1=30040"
    " id_aa64pfr1_el1=30041 id_aa64dfr0_el1=30050 id_aa64dfr1_el1=30051 id_aa64isar0_el1=30060"
    " id_aa64isar1_el1=30061 id_aa64isar2_el1=30062 id_aa64mmfr0_el1=30070"
    " id_aa64mmfr1_el1=30071 id_aa64mmfr2_el1=30072 ccsidr_el1=31000 clidr_el1=31001"
    " aidr_el1=31007 csselr_el1=32000 ctr_el0=33001 dczid_el0=33007 vpidr_el2=34000"
    " vmpidr_el2=34005 sctlr_el%=30100 actlr_el*=30101 cpacr_el1=30102 cpacr_el12=35102"
    " hcr_el2=34110 mdcr_el2=34111 cptr_el2=34112 hstr_el2=34113 scr_el3=36110 cptr_el3=36112"
    " ttbr0_el%=30200 ttbr1_el1=30201 ttbr1_el2=34201 tcr_el%=30202 vttbr_el2=34210"
    " vtcr_el2=34212 dacr32_el2=34300 spsr_el%=30400 elr_el%=30401 sp_el0=30410 sp_el1=34410"
    " sp_el2=36410 spsel=30420 currentel=30422 pan=30423 uao=30424 nzcv=33420 daif=33421"
    " dit=33425 ssbs=33426 fpcr=33440 fpsr=33441 afsr0_el%=30510 afsr1_el%=30511 esr_el%=30520"
    " ifsr32_el2=34501 fpexc32_el2=34530 far_el%=30600 hpfar_el2=34604 par_el1=30740"
    " mair_el%=30a20 amair_el%=30a30 vbar_el%=30c00 isr_el1=30c10 contextidr_el1=30d01"
    " contextidr_el2=34d01 tpidr_el1=30d04 tpidr_el2=34d02 tpidr_el3=36d02"
    " tpidr_el0=33d02 tpidrro_el0=33d03 cntfrq_el0=33e00"
    " cntpct_el0=33e01 cntvct_el0=33e02 cntkctl_el1=30e10 cntp_tval_el0=33e20"
    " cntp_ctl_el0=33e21 cntp_cval_el0=33e22 cntv_tval_el0=33e30 cntv_ctl_el0=33e31"
    " cntv_cval_el0=33e32 cntvoff_el2=34e03 cnthctl_el2=34e10 pmcr_el0=339c0"
    " pmcntenset_el0=339c1 pmcntenclr_el0=339c2 pmovsclr_el0=339c3 pmselr_el0=339c5"
    " pmccntr_el0=339d0 pmxevtyper_el0=339d1 pmxevcntr_el0=339d2 pmuserenr_el0=339e0"
    " mdscr_el1=20022 mdccint_el1=20020 oslar_el1=20104 oslsr_el1=20114 osdlr_el1=20134"
    " mdccsr_el0=23010 rndr=33240 rndrrs=33241",
}
_LEVELS: Final = {"1": 0, "2": 4, "3": 6, "12": 5}


def system_encoding(fields: list[int]) -> int:
    """Of op0, op1, CRn, CRm and op2, or of the last four."""
    op0, op1, crn, crm, op2 = [0, *fields][-5:]
    return op0 << 14 | op1 << 11 | crn << 7 | crm << 3 | op2


def keyword_set(name: str) -> dict[str, int]:
    if name == "prefetch":
        return {
            f"{use}l{level + 1}{policy}": 8 * kind + 2 * level + streams
            for kind, use in enumerate(["pld", "pli", "pst"])
            for level in range(3)
            for streams, policy in enumerate(["keep", "strm"])
        }
    if name not in _SYSTEM:
        return numbered(_SETS[name])
    values: dict[str, int] = {}
    for entry in _SYSTEM[name].split():
        word, _, digits = entry.partition("=")
        encoding = system_encoding([int(digit, 16) for digit in digits])
        if word[-1] not in "*%":
            values[word] = encoding
            continue
        for level, op1 in _LEVELS.items():
            if word[-1] == "%" or level != "12":
                values[word[:-1] + level] = encoding | op1 << 11
    return values
