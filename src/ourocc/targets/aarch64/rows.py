"""A64's integer, memory, system and scalar floating-point instructions.

risc/table.py describes the notation, and table.py the variations.
"""

from typing import Final

ROWS: Final = """
# Sums
R: ={R}@0 {R}@5 {R}@16 shift@22:u({T}:0@10)?
  add=0b000000 adds=2b000000 sub=4b000000 subs=6b000000
R: ={R}sp@0 {R}sp@5 sum12 lsl@0:#0?
  add=11000000
R: ={R}sp@0 {R}sp@5 number12 lsl@0:#12
  add=11400000
R: ={R}sp@0 {R}sp@5 high12 lsl@0:#12?
  add=11400000
R: ={R}sp@0 {R}sp@5 number12 lsl@0:#0?
  sub=51000000
R: ={R}sp@0 {R}sp@5 number12 lsl@0:#12
  sub=51400000
R: ={R}sp@0 {R}sp@5 u(23:12@10)
  add=11400000 sub=51400000
R: ={R}sp@0 {R}sp@5 0-u(11:0@10)
  add=51000000 sub=11000000
R: ={R}sp@0 {R}sp@5 0-u(23:12@10)
  add=51400000 sub=11400000
R: ={R}sp@0 {R}sp@5 {R}@16 extend{N}@13:u(2:0@10)<5?{E}
  add=0b200000 sub=4b200000
: =xsp@0 xsp@5 w@16 widen@13:u(2:0@10)<5
  add=8b200000 sub=cb200000
R: ={R}@0 {R}sp@5 number12 lsl@0:#0?
  adds=31000000 subs=71000000
R: ={R}@0 {R}sp@5 number12 lsl@0:#12
  adds=31400000 subs=71400000
R: ={R}@0 {R}sp@5 u(23:12@10)
  adds=31400000 subs=71400000
R: ={R}@0 {R}sp@5 0-u(11:0@10)
  adds=71000000 subs=31000000
R: ={R}@0 {R}sp@5 0-u(23:12@10)
  adds=71400000 subs=31400000
R: ={R}@0 {R}sp@5 {R}@16 extend{N}@13:u(2:0@10)<5?{E}
  adds=2b200000 subs=6b200000
: =x@0 xsp@5 w@16 widen@13:u(2:0@10)<5
  adds=ab200000 subs=eb200000
R: {R}@5 {R}@16 shift@22:u({T}:0@10)?
  cmn=2b00001f cmp=6b00001f
R: {R}sp@5 number12 lsl@0:#0?
  cmn=3100001f cmp=7100001f
R: {R}sp@5 number12 lsl@0:#12
  cmn=3140001f cmp=7140001f
R: {R}sp@5 u(23:12@10)
  cmn=3140001f cmp=7140001f
R: {R}sp@5 0-u(11:0@10)
  cmn=7100001f cmp=3100001f
R: {R}sp@5 0-u(23:12@10)
  cmn=7140001f cmp=3140001f
R: {R}sp@5 {R}@16 extend{N}@13:u(2:0@10)<5?{E}
  cmn=2b20001f cmp=6b20001f
: xsp@5 w@16 widen@13:u(2:0@10)<5
  cmn=ab20001f cmp=eb20001f
R: ={R}@0 {R}@16 shift@22:u({T}:0@10)?
  neg=4b0003e0 negs=6b0003e0
R: ={R}@0 {R}@16
  ngc=5a0003e0 ngcs=7a0003e0 mov=2a0003e0
: =x@0 near
  adr=10000000
: =x@0 page
  adrp=90000000

# Logic and moves
R: ={R}@0 {R}@5 {R}@16 rotate@22:u({T}:0@10)?
  and=0a000000 bic=0a200000 orr=2a000000 orn=2a200000 eor=4a000000 eon=4a200000
  ands=6a000000 bics=6a200000
R: ={R}sp@0 {R}@5 pattern{N}
  and=12000000 orr=32000000 eor=52000000
R: ={R}sp@0 {R}@5 ~pattern{N}
  bic=12000000
R: ={R}@0 {R}@5 pattern{N}
  ands=72000000
R: {R}@5 {R}@16 rotate@22:u({T}:0@10)?
  tst=6a00001f
R: {R}@5 pattern{N}
  tst=7200001f
R: ={R}@0 {R}@16 rotate@22:u({T}:0@10)?
  mvn=2a2003e0
R: ={R}sp@0 {R}sp@5
  mov=11000000
R: ={R}@0 wide{N}
  mov=52800000
R: ={R}@0 ~wide{N}
  mov=12800000
R: ={R}sp@0 pattern{N}
  mov=320003e0
R: ={R}@0 group{N} lsl@0:u({T}:4@21)?
  movn=12800000 movz=52800000
R: ={R}@0 number16
  mov=52800000
R: +{R}@0 kept{N} lsl@0:u({T}:4@21)?
  movk=72800000

# Bit fields and shifts
R: ={R}@0 {R}@5 {R}@16
  adc=1a000000 adcs=3a000000 sbc=5a000000 sbcs=7a000000 udiv=1ac00800 sdiv=1ac00c00
  lsl=1ac02000 lsr=1ac02400 asr=1ac02800 ror=1ac02c00
  lslv=1ac02000 lsrv=1ac02400 asrv=1ac02800 rorv=1ac02c00 mul=1b007c00 mneg=1b00fc00
Rn: ={R}@0 {R}@5 u({T}:0@16) u({T}:0@10)
  sbfm=13000000 bfm=33000000 ubfm=53000000
Rn: ={R}@0 {R}@5 left{N}
  lsl=53000000
: =w@0 w@5 u(4:0@16)
  asr=13007c00 lsr=53007c00
: =x@0 x@5 u(5:0@16)
  asr=9340fc00 lsr=d340fc00
Rn: ={R}@0 {R}@5 u({T}:0@16) extracted{N}
  sbfx=13000000 ubfx=53000000
Rn: +{R}@0 {R}@5 u({T}:0@16) extracted{N}
  bfxil=33000000
Rn: ={R}@0 {R}@5 position{N} inserted{N}
  sbfiz=13000000 ubfiz=53000000
Rn: +{R}@0 {R}@5 position{N} inserted{N}
  bfi=33000000
Rn: +{R}@0 position{N} inserted{N}
  bfc=330003e0
Rn: ={R}@0 w@5
  sxtb=13001c00 sxth=13003c00
: =x@0 w@5
  sxtw=93407c00 uxtb=53001c00 uxth=53003c00
: =w@0 w@5
  uxtb=53001c00 uxth=53003c00 rev=5ac00800
: =x@0 w@16
  uxtw=2a0003e0
Rn: ={R}@0 {R}@5 {R}@16 u({T}:0@10)
  extr=13800000
Rn: ={R}@0 {R}@5@16 u({T}:0@10)
  ror=13800000
R: ={R}@0 {R}@5
  rbit=5ac00000 rev16=5ac00400 clz=5ac01000 cls=5ac01400
: =x@0 x@5
  rev32=dac00800 rev=dac00c00 rev64=dac00c00

# Products
R: ={R}@0 {R}@5 {R}@16 {R}@10
  madd=1b000000 msub=1b008000
: =x@0 w@5 w@16 x@10
  smaddl=9b200000 smsubl=9b208000 umaddl=9ba00000 umsubl=9ba08000
: =x@0 w@5 w@16
  smull=9b207c00 smnegl=9b20fc00 umull=9ba07c00 umnegl=9ba0fc00
: =x@0 x@5 x@16
  smulh=9b407c00 umulh=9bc07c00

# Conditions and branches
R: ={R}@0 {R}@5 {R}@16 cond@12
  csel=1a800000 csinc=1a800400 csinv=5a800000 csneg=5a800400
R: ={R}@0 {R}@5@16 opposite@12
  cinc=1a800400 cinv=5a800000 cneg=5a800400
R: ={R}@0 opposite@12
  cset=1a9f07e0 csetm=5a9f03e0
R: {R}@5 {R}@16 u(3:0@0) cond@12
  ccmn=3a400000 ccmp=7a400000
R: {R}@5 u(4:0@16) u(3:0@0) cond@12
  ccmn=3a400800 ccmp=7a400800
: jump26
  b=14000000
: call26
  bl=94000000
: branch19
  b.<cond>=54000000 b<opposite>=54000001
R: {R}@0 branch19
  cbz=34000000 cbnz=35000000
: w@0 u(4:0@19) branch14
  tbz=36000000 tbnz=37000000
: x@0 u(4:0@19,5@31) branch14
  tbz=36000000 tbnz=37000000
: x@5
  br=d61f0000 blr=d63f0000
: x@5?3c0
  ret=d65f0000
: descriptor
  .tlsdesccall=0

# Loads and stores
L: {D}{R}@0 [xsp@5,offset{S}]
  ld<load>=f9400000 st<store>=f9000000
L: {D}{R}@0 indexed{S}
  ld<load>=f8600800 st<store>=f8200800
L: {D}{R}@0 [xsp@5,s(8:0@12)]
  ld<load>=f8400000 st<store>=f8000000 ldu<load>=f8400000 stu<store>=f8000000
L: {D}{R}@0 [xsp@5,s(8:0@12)]!
  ld<load>=f8400c00 st<store>=f8000c00
L: {D}{R}@0 [xsp@5] s(8:0@12)
  ld<load>=f8400400 st<store>=f8000400
Li: {D}{R}@0 [xsp@5,s(8:0@12)]
  ldt<load>=f8400800 stt<store>=f8000800
literal: ={R}@0 literal
  ldr=18000000
: =x@0 literal
  ldrsw=98000000
P: {D}{R}@0 {D}{R}@10 [xsp@5,s({O}@15)]
  ldp=29400000 stp=29000000 ldpsw=69400000 ldnp=28400000 stnp=28000000
P: {D}{R}@0 {D}{R}@10 [xsp@5,s({O}@15)]!
  ldp=29c00000 stp=29800000 ldpsw=69c00000
P: {D}{R}@0 {D}{R}@10 [xsp@5] s({O}@15)
  ldp=28c00000 stp=28800000 ldpsw=68c00000
prefetch: {P} [xsp@5,offset8]
  prfm=f9800000
prefetch: {P} indexed8
  prfm=f8a00800
prefetch: {P} [xsp@5,s(8:0@12)]
  prfm=f8800000 prfum=f8800000
prefetch: {P} literal
  prfm=d8000000

# Ordered and exclusive accesses
A: ={R}@0 [xsp@5]
  ldxr<size>=885f7c00 ldaxr<size>=885ffc00 ldar<size>=88dffc00
A: {R}@0 [xsp@5]
  stlr<size>=889ffc00
A: =w@16 {R}@0 [xsp@5]
  stxr<size>=88007c00 stlxr<size>=8800fc00
A: ={R}@0 ={R}@10 [xsp@5]
  ldxp=887f0000 ldaxp=887f8000
A: =w@16 {R}@0 {R}@10 [xsp@5]
  stxp=88200000 stlxp=88208000
[rcpc]
A: ={R}@0 [xsp@5]
  ldapr<size>=b8bfc000
[lse]
A: +{R}@16 {R}@0 [xsp@5]
  cas<exchange><size>=88a07c00
Ap: +{R}@16 ^0+1 {R}@0 ^2+1 [xsp@5]
  casp<exchange>=08207c00
A: {R}@16 ={R}@0 [xsp@5]
  ld<atomic><order><size>=b8200000 swp<order><size>=b8208000
A: {R}@16 [xsp@5]
  st<atomic><size>=b820001f st<atomic>l<size>=b860001f
[crc]
: =w@0 w@5 w@16
  crc32b=1ac04000 crc32h=1ac04400 crc32w=1ac04800 crc32cb=1ac05000 crc32ch=1ac05400
  crc32cw=1ac05800
: =w@0 w@5 x@16
  crc32x=9ac04c00 crc32cx=9ac05c00
[pauth]
: +x@0 xsp@5
  pacia=dac10000 pacib=dac10400 pacda=dac10800 pacdb=dac10c00
  autia=dac11000 autib=dac11400 autda=dac11800 autdb=dac11c00
: +x@0
  paciza=dac123e0 pacizb=dac127e0 pacdza=dac12be0 pacdzb=dac12fe0 xpaci=dac143e0 xpacd=dac147e0
  autiza=dac133e0 autizb=dac137e0 autdza=dac13be0 autdzb=dac13fe0
:
  retaa=d65f0bff retab=d65f0fff
[]

# The system
:
  nop=d503201f yield=d503203f wfe=d503205f wfi=d503207f sev=d503209f sevl=d50320bf
  esb=d503221f csdb=d503229f ssbb=d503309f pssbb=d503349f eret=d69f03e0 drps=d6bf03e0
  xpaclri=d50320ff pacia1716=d503211f pacib1716=d503215f autia1716=d503219f autib1716=d50321df
  paciaz=d503231f paciasp=d503233f pacibz=d503235f pacibsp=d503237f
  autiaz=d503239f autiasp=d50323bf autibz=d50323df autibsp=d50323ff
: landing@6?
  bti=d503241f
: csync
  psb=d503223f tsb=d503225f
: u(6:0@5)
  hint=d503201f
: u(15:0@5)
  svc=d4000001 hvc=d4000002 smc=d4000003 brk=d4200000 hlt=d4400000
: u(15:0@0)
  udf=0
: barrier@8
  dsb=d503309f dmb=d50330bf
: sy@8
  isb=d50330df
: u(3:0@8)
  dsb=d503309f dmb=d50330bf
: u(3:0@8)?f00
  isb=d50330df clrex=d503305f
: =x@0 system
  mrs=d5200000
: system x@0
  msr=d5000000
: state@5 u(3:0@8)
  msr=d500401f
: switch@5 u(0@8)
  msr=d500401f
: u(2:0@16) control@12 control@8 u(2:0@5) x@0?1f
  sys=d5080000
: =x@0 u(2:0@16) control@12 control@8 u(2:0@5)
  sysl=d5280000
: at@5 x@0
  at=d5080000
: dc@5 x@0
  dc=d5080000
: ic@5 x@0
  ic=d5080000
: icall@5
  ic=d508001f
: tlbi@5 x@0
  tlbi=d5080000
: tlbiall@5
  tlbi=d508001f

# Floating point
[fp]
F: ={F}@0 {F}@5
  fmov=1e204000 fabs=1e20c000 fneg=1e214000 fsqrt=1e21c000 frintn=1e244000 frintp=1e24c000
  frintm=1e254000 frintz=1e25c000 frinta=1e264000 frintx=1e274000 frinti=1e27c000
convert: ={D}@0 {F}@5
  fcvt=1e224000
F: ={F}@0 {F}@5 {F}@16
  fmul=1e200800 fdiv=1e201800 fadd=1e202800 fsub=1e203800 fmax=1e204800 fmin=1e205800
  fmaxnm=1e206800 fminnm=1e207800 fnmul=1e208800
F: ={F}@0 {F}@5 {F}@16 {F}@10
  fmadd=1f000000 fmsub=1f008000 fnmadd=1f200000 fnmsub=1f208000
F: {F}@5 {F}@16
  fcmp=1e202000 fcmpe=1e202010
F: {F}@5 zero
  fcmp=1e202008 fcmpe=1e202018
F: {F}@5 {F}@16 u(3:0@0) cond@12
  fccmp=1e200400 fccmpe=1e200410
F: ={F}@0 {F}@5 {F}@16 cond@12
  fcsel=1e200c00
F: ={F}@0 fraction
  fmov=1e201000
RF: ={R}@0 {F}@5
  fcvtns=1e200000 fcvtnu=1e210000 fcvtas=1e240000 fcvtau=1e250000 fcvtps=1e280000
  fcvtpu=1e290000 fcvtms=1e300000 fcvtmu=1e310000 fcvtzs=1e380000 fcvtzu=1e390000
RF: ={F}@0 {R}@5
  scvtf=1e220000 ucvtf=1e230000
RF: ={R}@0 {F}@5 {N}-u({T}:0@10)
  fcvtzs=1e180000 fcvtzu=1e190000
RF: ={F}@0 {R}@5 {N}-u({T}:0@10)
  scvtf=1e020000 ucvtf=1e030000
across: ={R}@0 {F}@5
  fmov=1e260000
across: ={F}@0 {R}@5
  fmov=1e270000
: =x@0 .d@5:#1
  fmov=9eae0000
: +.d@0:#1 x@5
  fmov=9eaf0000
"""
