"""RISC-V's instructions and pseudo-instructions. risc/table.py describes the notation.

Compressed rows come first, so an instruction is short wherever it can be. A branch is chosen by
layout instead, and a row with one of relocations.PAIRS gives the second of two instructions.
"""

from typing import Final

ROWS: Final = """
[c]
: =c@2 sp uz(5:4@11,9:6@7,2@6,3@5)
  addi=0 add=0 c.addi4spn=0
: =n@7 ^0 sz(5@12,4:0@2)
  addi=1 add=1
: =zero zero #0
  addi=1
: =sp sp sz(9@12,4@6,6@5,8:7@3,5@2)
  addi=6101 add=6101
: =n@7 zero s(5@12,4:0@2)
  addi=4001
: =n@7 n@2 #0
  addi=8002
: =n@7 ^0 s(5@12,4:0@2)
  addiw=2001 addw=2001
: =n@7 ^0
  sext.w=2001
: =n@7 ^0 n@2
  add=9002
: =n@7 n@2 ^0
  add=9002
: =n@7 zero n@2
  add=8002
: =n@7 n@2
  mv=8002 move=8002 c.mv=8002
: =n@7 s(5@12,4:0@2)
  li=4001 c.li=4001
: =ra@7 upper6
  lui=6001 c.lui=6001
: =late@7 upper6
  lui=6001 c.lui=6001
: =n@7 ^0 uz(5@12,4:0@2)
  slli=2 sll=2
: =c@7 ^0 uz(5@12,4:0@2)
  srli=8001 srl=8001 srai=8401 sra=8401
: =c@7 ^0 s(5@12,4:0@2)
  andi=8801 and=8801
: =c@7 ^0 c@2
  sub=8c01 xor=8c21 or=8c41 and=8c61 subw=9c01 addw=9c21
: =c@7 c@2 ^0
  xor=8c21 or=8c41 and=8c61 addw=9c21
: =n@7 [sp,u(5@12,4:2@4,7:6@2)]
  lw=4002 c.lwsp=4002
: =n@7 [sp,u(5@12,4:3@5,8:6@2)]
  ld=6002 c.ldsp=6002
: =c@2 [c@7,u(5:3@10,2@6,6@5)]
  lw=4000 c.lw=4000
: =c@2 [c@7,u(5:3@10,7:6@5)]
  ld=6000 c.ld=6000
: x@2 [sp,u(5:2@9,7:6@7)]
  sw=c002 c.swsp=c002
: x@2 [sp,u(5:3@10,8:6@7)]
  sd=e002 c.sdsp=e002
: c@2 [c@7,u(5:3@10,2@6,6@5)]
  sw=c000 c.sw=c000
: c@2 [c@7,u(5:3@10,7:6@5)]
  sd=e000 c.sd=e000
: n@7
  jr=8002 jalr=9002 c.jr=8002 c.jalr=9002
:
  ret=8082 nop=1 ebreak=9002 unimp=0 c.nop=1 c.ebreak=9002 c.unimp=0
: +n@7 s(5@12,4:0@2)
  c.addi=1 c.addiw=2001
: +sp sz(9@12,4@6,6@5,8:7@3,5@2)
  c.addi16sp=6101
: +n@7 n@2
  c.add=9002
: +n@7 uz(5@12,4:0@2)
  c.slli=2
: +c@7 uz(5@12,4:0@2)
  c.srli=8001 c.srai=8401
: +c@7 s(5@12,4:0@2)
  c.andi=8801
: +c@7 c@2
  c.sub=8c01 c.xor=8c21 c.or=8c41 c.and=8c61 c.subw=9c01 c.addw=9c21
: c@7 short_branch
  c.beqz=c001 c.bnez=e001
: short_jump
  c.j=a001
[c+d]
: =f@7 [sp,u(5@12,4:3@5,8:6@2)]
  fld=2002 c.fldsp=2002
: =cf@2 [c@7,u(5:3@10,7:6@5)]
  fld=2000 c.fld=2000
: f@2 [sp,u(5:3@10,8:6@7)]
  fsd=a002 c.fsdsp=a002
: cf@2 [c@7,u(5:3@10,7:6@5)]
  fsd=a000 c.fsd=a000

[]
: =x@7 x@15 x@20
  add=33 sub=40000033 sll=1033 slt=2033 sltu=3033 xor=4033 srl=5033 sra=40005033 or=6033
  and=7033 addw=3b subw=4000003b sllw=103b srlw=503b sraw=4000503b
: =x@7 x@20 x@15
  sgt=2033 sgtu=3033
: =x@7 x@15 tp@20 thread
  add=33
: =x@7 x@15 low
  addi=13 slti=2013 sltiu=3013 xori=4013 ori=6013 andi=7013 addiw=1b
  add=13 slt=2013 sltu=3013 xor=4013 or=6013 and=7013 addw=1b
: =x@7 x@15 u(5:0@20)
  slli=1013 srli=5013 srai=40005013 sll=1013 srl=5013 sra=40005013
: =x@7 x@15 u(4:0@20)
  slliw=101b srliw=501b sraiw=4000501b sllw=101b srlw=501b sraw=4000501b
: =x@7 x@15
  mv=13 move=13 not=fff04013 sext.w=1b zext.b=0ff07013 seqz=103013 sltz=2033
: =x@7 x@20
  neg=40000033 negw=4000003b snez=3033 sgtz=2033
: =x@7 high
  lui=37
: =x@7 pc_high
  auipc=17
: =x@7 low
  li=13
: =n@7 constant
  li=13
: =x@7 [x@15,low]
  lb=3 lh=1003 lw=2003 ld=3003 lbu=4003 lhu=5003 lwu=6003 jalr=67
: x@20 [x@15,low_store]
  sb=23 sh=1023 sw=2023 sd=3023
: =n@7@15 nearby
  lla=13 lb=3 lh=1003 lw=2003 ld=3003 lbu=4003 lhu=5003 lwu=6003
: x@20 nearby =n@15
  sb=23 sh=1023 sw=2023 sd=3023
: =n@7@15 tls_ie
  la.tls.ie=3003
: =n@7@15 tls_gd
  la.tls.gd=13
[pic]
: =n@7@15 in_got
  la=3003
[]
: =n@7@15 nearby
  la=13

: x@15 x@20 branch
  beq=63 bne=1063 blt=4063 bge=5063 bltu=6063 bgeu=7063
: x@20 x@15 branch
  bgt=4063 ble=5063 bgtu=6063 bleu=7063
: x@15 branch
  beqz=63 bnez=1063 bltz=4063 bgez=5063
: x@20 branch
  bgtz=4063 blez=5063
: =x@7 jump
  jal=6f
: jump
  j=6f jal=ef
: =x@7 x@15 low?
  jalr=67
: x@15 low?
  jr=67 jalr=e7
: [x@15,low]
  jr=67 jalr=e7
: callee
  call=80e7 tail=30067
: =x@7 callee
  call=30067
: callee =n@15
  jump=67

:
  ret=8067 nop=13 ecall=73 scall=73 ebreak=100073 unimp=c0001073 fence=0ff0000f
  fence.tso=8330000f uret=00200073 sret=10200073 mret=30200073 wfi=10500073
: accesses@24 accesses@20
  fence=f
: x@15? x@20?
  sfence.vma=12000073
: u(6:0@0) u(2:0@12) u(6:0@25) =any@7 any@15 any@20
  .insn.r=0
: u(6:0@0) u(2:0@12) =any@7 any@15 low
  .insn.i=0
: u(6:0@0) u(2:0@12) =any@7 [x@15,low]
  .insn.i=0
: u(6:0@0) u(2:0@12) any@20 [x@15,low_store]
  .insn.s=0
: u(6:0@0) =any@7 high
  .insn.u=0
[zifencei]
:
  fence.i=100f
[zihintpause]
:
  pause=0100000f
[zicbom]
: [x@15]
  cbo.inval=200f cbo.clean=10200f cbo.flush=20200f
[zicboz]
: [x@15]
  cbo.zero=40200f
[svinval]
: x@15 x@20
  sinval.vma=16000073
:
  sfence.w.inval=18000073 sfence.inval.ir=18100073
[zicsr]
: =x@7 csr x@15
  csrrw=1073 csrrs=2073 csrrc=3073
: =x@7 csr u(4:0@15)
  csrrwi=5073 csrrsi=6073 csrrci=7073 csrrw=5073 csrrs=6073 csrrc=7073
: csr x@15
  csrw=1073 csrs=2073 csrc=3073
: csr u(4:0@15)
  csrwi=5073 csrsi=6073 csrci=7073 csrw=5073 csrs=6073 csrc=7073
: =x@7 csr
  csrr=2073
[]
: =x@7
  rdcycle=c0002073 rdtime=c0102073 rdinstret=c0202073

[m]
: =x@7 x@15 x@20
  mul=2000033 mulh=2001033 mulhsu=2002033 mulhu=2003033 div=2004033 divu=2005033 rem=2006033
  remu=2007033 mulw=200003b divw=200403b divuw=200503b remw=200603b remuw=200703b
[a]
: =x@7 [x@15]
  lr<width><order>=1000002f
: =x@7 x@20 [x@15]
  sc<width><order>=1800002f amo<operation><width><order>=2f
[zba]
: =x@7 x@15 x@20
  sh1add=20002033 sh2add=20004033 sh3add=20006033 add.uw=800003b sh1add.uw=2000203b
  sh2add.uw=2000403b sh3add.uw=2000603b
: =x@7 x@15 u(5:0@20)
  slli.uw=800101b
: =x@7 x@15
  zext.w=800003b
[zbb]
: =x@7 x@15 x@20
  andn=40007033 orn=40006033 xnor=40004033 min=a004033 minu=a005033 max=a006033 maxu=a007033
  rol=60001033 ror=60005033 rolw=6000103b rorw=6000503b
: =x@7 x@15 u(5:0@20)
  rori=60005013 ror=60005013
: =x@7 x@15 u(4:0@20)
  roriw=6000501b rorw=6000501b
: =x@7 x@15
  clz=60001013 ctz=60101013 cpop=60201013 clzw=6000101b ctzw=6010101b cpopw=6020101b
  sext.b=60401013 sext.h=60501013 zext.h=800403b rev8=6b805013 orc.b=28705013
[zbs]
: =x@7 x@15 x@20
  bclr=48001033 bext=48005033 binv=68001033 bset=28001033
: =x@7 x@15 u(5:0@20)
  bclri=48001013 bexti=48005013 binvi=68001013 bseti=28001013

[f]
: =f@7 [x@15,low]
  flw=2007 fld=3007
: f@20 [x@15,low_store]
  fsw=2027 fsd=3027
: =f@7 nearby =n@15
  flw=2007 fld=3007
: f@20 nearby =n@15
  fsw=2027 fsd=3027
: =f@7 f@15 f@20 rounding@12?7000
  fadd<format>=53 fsub<format>=8000053 fmul<format>=10000053 fdiv<format>=18000053
: =f@7 f@15 f@20 f@27 rounding@12?7000
  fmadd<format>=43 fmsub<format>=47 fnmsub<format>=4b fnmadd<format>=4f
: =f@7 f@15 f@20
  fsgnj<format>=20000053 fsgnjn<format>=20001053 fsgnjx<format>=20002053
  fmin<format>=28000053 fmax<format>=28001053
: =f@7 f@15@20
  fmv<format>=20000053 fneg<format>=20001053 fabs<format>=20002053
: =f@7 f@15 rounding@12?7000
  fsqrt<format>=58000053 fcvt.s.d=40100053
: =f@7 f@15
  fcvt.d.s=42000053
: =x@7 f@15 f@20
  feq<format>=a0002053 flt<format>=a0001053 fle<format>=a0000053
: =x@7 f@20 f@15
  fgt<format>=a0001053 fge<format>=a0000053
: =x@7 f@15 rounding@12?7000
  fcvt<integer><format>=c0000053
: =f@7 x@15 rounding@12?7000
  fcvt.s<integer>=d0000053 fcvt.d.l=d2200053 fcvt.d.lu=d2300053
: =f@7 x@15
  fcvt.d.w=d2000053 fcvt.d.wu=d2100053 fmv.w.x=f0000053 fmv.s.x=f0000053 fmv.d.x=f2000053
: =x@7 f@15
  fmv.x.w=e0000053 fmv.x.s=e0000053 fmv.x.d=e2000053 fclass<format>=e0001053
: =x@7
  frflags=102073 frrm=202073 frcsr=302073
: x@15
  fsflags=101073 fsrm=201073 fscsr=301073
: =x@7 x@15
  fsflags=101073 fsrm=201073 fscsr=301073
: u(4:0@15)
  fsflagsi=105073 fsrmi=205073
: =x@7 u(4:0@15)
  fsflagsi=105073 fsrmi=205073
"""
