"""A64's NEON instructions. risc/table.py describes the notation, and table.py the variations."""

from typing import Final

VECTOR_ROWS: Final = """
[simd]
# Three vectors alike
size.bhsd: ={V}@0 {V}@5 {V}@16
  add=0e208400 sub=2e208400 cmtst=0e208c00 cmeq=2e208c00 addp=0e20bc00
  <sign>qadd=0e200c00 <sign>qsub=0e202c00 cmgt=0e203400 cmhi=2e203400 cmge=0e203c00
  cmhs=2e203c00 <sign>shl=0e204400 <sign>qshl=0e204c00 <sign>rshl=0e205400 <sign>qrshl=0e205c00
  uzp1=0e001800 trn1=0e002800 zip1=0e003800 uzp2=0e005800 trn2=0e006800 zip2=0e007800
size.bhs: ={V}@0 {V}@5 {V}@16
  <sign>hadd=0e200400 <sign>rhadd=0e201400 <sign>hsub=0e202400 <sign>max=0e206400
  <sign>min=0e206c00 <sign>abd=0e207400 <sign>aba=0e207c00 <sign>maxp=0e20a400
  <sign>minp=0e20ac00 mla=0e209400 mls=2e209400 mul=0e209c00
size.hs: ={V}@0 {V}@5 {V}@16
  sqdmulh=0e20b400 sqrdmulh=2e20b400
none.b: ={V}@0 {V}@5 {V}@16
  and=0e201c00 bic=0e601c00 orr=0ea01c00 orn=0ee01c00 eor=2e201c00 pmul=2e209c00
none.b: +{V}@0 {V}@5 {V}@16
  bsl=2e601c00 bit=2ea01c00 bif=2ee01c00
none.b: ={V}@0 {V}@5@16
  mov=0ea01c00
float.sd: ={V}@0 {V}@5 {V}@16
  fmaxnm=0e20c400 fmla=0e20cc00 fadd=0e20d400 fmulx=0e20dc00 fcmeq=0e20e400 fmax=0e20f400
  frecps=0e20fc00 fminnm=0ea0c400 fmls=0ea0cc00 fsub=0ea0d400 fmin=0ea0f400 frsqrts=0ea0fc00
  fmaxnmp=2e20c400 faddp=2e20d400 fmul=2e20dc00 fcmge=2e20e400 facge=2e20ec00 fmaxp=2e20f400
  fdiv=2e20fc00 fminnmp=2ea0c400 fabd=2ea0d400 fcmgt=2ea0e400 facgt=2ea0ec00 fminp=2ea0f400
: =d@0 d@5 d@16
  add=5ee08400 sub=7ee08400 cmtst=5ee08c00 cmeq=7ee08c00 cmgt=5ee03400 cmhi=7ee03400
  cmge=5ee03c00 cmhs=7ee03c00 <sign>shl=5ee04400 <sign>rshl=5ee05400
size.bhsd.scalar: ={E}@0 {E}@5 {E}@16
  <sign>qadd=5e200c00 <sign>qsub=5e202c00 <sign>qshl=5e204c00 <sign>qrshl=5e205c00
size.hs.scalar: ={E}@0 {E}@5 {E}@16
  sqdmulh=5e20b400 sqrdmulh=7e20b400
float.sd.scalar: ={E}@0 {E}@5 {E}@16
  fmulx=5e20dc00 fcmeq=5e20e400 frecps=5e20fc00 frsqrts=5ea0fc00 fcmge=7e20e400 facge=7e20ec00
  fabd=7ea0d400 fcmgt=7ea0e400 facgt=7ea0ec00

# Lanes of two widths
size.bhs.half: ={W}@0 {V}@5 {V}@16
  <sign>addl<half>=0e200000 <sign>subl<half>=0e202000 <sign>abal<half>=0e205000
  <sign>abdl<half>=0e207000 <sign>mlal<half>=0e208000 <sign>mlsl<half>=0e20a000
  <sign>mull<half>=0e20c000
size.hs.half: ={W}@0 {V}@5 {V}@16
  sqdmlal<half>=0e209000 sqdmlsl<half>=0e20b000 sqdmull<half>=0e20d000
size.hs.scalar: ={D}@0 {E}@5 {E}@16
  sqdmlal=5e209000 sqdmlsl=5e20b000 sqdmull=5e20d000
size.b.half: ={W}@0 {V}@5 {V}@16
  pmull<half>=0e20e000
size.bhs.half: ={W}@0 {W}@5 {V}@16
  <sign>addw<half>=0e201000 <sign>subw<half>=0e203000
size.bhs.half: ={V}@0 {W}@5 {W}@16
  addhn<half>=0e204000 subhn<half>=0e206000 raddhn<half>=2e204000 rsubhn<half>=2e206000
size.bhs.half: ={V}@0 {W}@5
  xtn<half>=0e212800 sqxtun<half>=2e212800 <sign>qxtn<half>=0e214800
size.bhs.scalar: ={E}@0 {D}@5
  sqxtun=7e212800 <sign>qxtn=5e214800
size.bhs.half: ={W}@0 {V}@5 #{L}
  shll<half>=2e213800
size.bhs: ={P}@0 {V}@5
  <sign>addlp=0e202800 <sign>adalp=0e206800
narrow.hs.half: ={V}@0 {W}@5
  fcvtn<half>=0e216800
narrow.s.half: ={V}@0 {W}@5
  fcvtxn<half>=2e216800
: =s@0 d@5
  fcvtxn=7e616800
narrow.hs.half: ={W}@0 {V}@5
  fcvtl<half>=0e217800

# One vector
size.bhsd: ={V}@0 {V}@5
  abs=0e20b800 neg=2e20b800 sqabs=0e207800 sqneg=2e207800 suqadd=0e203800 usqadd=2e203800
size.bhsd.scalar: ={E}@0 {E}@5
  sqabs=5e207800 sqneg=7e207800 suqadd=5e203800 usqadd=7e203800
size.bhs: ={V}@0 {V}@5
  rev64=0e200800 cls=0e204800 clz=2e204800
size.bh: ={V}@0 {V}@5
  rev32=2e200800
none.b: ={V}@0 {V}@5
  rev16=0e201800 cnt=0e205800 not=2e205800 mvn=2e205800 rbit=2e605800
size.bhsd: ={V}@0 {V}@5 #0
  cmgt=0e208800 cmeq=0e209800 cmlt=0e20a800 cmge=2e208800 cmle=2e209800
: =d@0 d@5 #0
  cmgt=5ee08800 cmeq=5ee09800 cmlt=5ee0a800 cmge=7ee08800 cmle=7ee09800
: =d@0 d@5
  abs=5ee0b800 neg=7ee0b800
float.sd: ={V}@0 {V}@5 zero
  fcmgt=0ea0c800 fcmeq=0ea0d800 fcmlt=0ea0e800 fcmge=2ea0c800 fcmle=2ea0d800
float.sd.scalar: ={E}@0 {E}@5 zero
  fcmgt=5ea0c800 fcmeq=5ea0d800 fcmlt=5ea0e800 fcmge=7ea0c800 fcmle=7ea0d800
float.sd: ={V}@0 {V}@5
  fabs=0ea0f800 fneg=2ea0f800 fsqrt=2ea1f800 frecpe=0ea1d800 frsqrte=2ea1d800
  frintn=0e218800 frintm=0e219800 frintp=0ea18800 frintz=0ea19800 frinta=2e218800
  frintx=2e219800 frinti=2ea19800 <sign>cvtf=0e21d800 fcvtn<sign>=0e21a800 fcvtm<sign>=0e21b800
  fcvta<sign>=0e21c800 fcvtp<sign>=0ea1a800 fcvtz<sign>=0ea1b800
float.sd.scalar: ={E}@0 {E}@5
  frecpe=5ea1d800 frsqrte=7ea1d800 frecpx=5ea1f800 <sign>cvtf=5e21d800 fcvtn<sign>=5e21a800
  fcvtm<sign>=5e21b800 fcvta<sign>=5e21c800 fcvtp<sign>=5ea1a800 fcvtz<sign>=5ea1b800
none.s: ={V}@0 {V}@5
  urecpe=0ea1c800 ursqrte=2ea1c800

# Across the lanes
size.bhs.many: ={E}@0 {V}@5
  addv=0e31b800 <sign>maxv=0e30a800 <sign>minv=0e31a800
size.bhs.many: ={D}@0 {V}@5
  <sign>addlv=0e303800
: =s@0 4s@5
  fmaxnmv=6e30c800 fmaxv=6e30f800 fminnmv=6eb0c800 fminv=6eb0f800
: =d@0 2d@5
  addp=5ef1b800
float.sd.scalar: ={E}@0 2{E}@5
  fmaxnmp=7e30c800 faddp=7e30d800 fmaxp=7e30f800 fminnmp=7eb0c800 fminp=7eb0f800

# Shifts by a constant
shift.bhsd: ={V}@0 {V}@5 {L}-u({T}:0@16)
  <sign>shr=0f000400 <sign>sra=0f001400 <sign>rshr=0f002400 <sign>rsra=0f003400 sri=2f004400
shift.bhsd: ={V}@0 {V}@5 u({T}:0@16)
  shl=0f005400 sli=2f005400 sqshlu=2f006400 <sign>qshl=0f007400
shift.sd: ={V}@0 {V}@5 {L}-u({T}:0@16)
  <sign>cvtf=0f00e400 fcvtz<sign>=0f00fc00
shift.bhs.half: ={V}@0 {W}@5 {L}-u({T}:0@16)
  shrn<half>=0f008400 rshrn<half>=0f008c00 sqshrun<half>=2f008400 sqrshrun<half>=2f008c00
  <sign>qshrn<half>=0f009400 <sign>qrshrn<half>=0f009c00
shift.bhs.half: ={W}@0 {V}@5 u({T}:0@16)
  <sign>shll<half>=0f00a400
shift.bhs.half: ={W}@0 {V}@5
  <sign>xtl<half>=0f00a400
: =d@0 d@5 64-u(5:0@16)
  <sign>shr=5f400400 <sign>sra=5f401400 <sign>rshr=5f402400 <sign>rsra=5f403400 sri=7f404400
: =d@0 d@5 u(5:0@16)
  shl=5f405400 sli=7f405400
shift.bhsd.scalar: ={E}@0 {E}@5 u({T}:0@16)
  sqshlu=7f006400 <sign>qshl=5f007400
shift.sd.scalar: ={E}@0 {E}@5 {L}-u({T}:0@16)
  <sign>cvtf=5f00e400 fcvtz<sign>=5f00fc00
shift.bhs.scalar: ={E}@0 {D}@5 {L}-u({T}:0@16)
  sqshrun=7f008400 sqrshrun=7f008c00 <sign>qshrn=5f009400 <sign>qrshrn=5f009c00

# By one lane
size.hs: ={V}@0 {V}@5 {K}
  mul=0f008000 mla=2f000000 mls=2f004000 sqdmulh=0f00c000 sqrdmulh=0f00d000
size.hs.half: ={W}@0 {V}@5 {K}
  <sign>mlal<half>=0f002000 <sign>mlsl<half>=0f006000 <sign>mull<half>=0f00a000
  sqdmlal<half>=0f003000 sqdmlsl<half>=0f007000 sqdmull<half>=0f00b000
size.hs.scalar: ={E}@0 {E}@5 {K}
  sqdmulh=5f00c000 sqrdmulh=5f00d000
size.hs.scalar: ={D}@0 {E}@5 {K}
  sqdmlal=5f003000 sqdmlsl=5f007000 sqdmull=5f00b000
size.sd: ={V}@0 {V}@5 {K}
  fmla=0f001000 fmls=0f005000 fmul=0f009000 fmulx=2f009000
size.sd.scalar: ={E}@0 {E}@5 {K}
  fmla=5f001000 fmls=5f005000 fmul=5f009000 fmulx=7f009000

# Moving lanes
copy.bhsd: ={V}@0 {G}@5
  dup=0e000c00
copy.bhsd: ={V}@0 .{E}@5:{I}
  dup=0e000400
copy.bhsd.scalar: ={E}@0 .{E}@5:{I}
  dup=5e000400 mov=5e000400
copy.bhsd.scalar: +.{E}@0:{I} {G}@5
  ins=4e001c00 mov=4e001c00
copy.bhsd.scalar: +.{E}@0:{I} .{E}@5:{J}
  ins=6e000400 mov=6e000400
copy.bhs.scalar: =w@0 .{E}@5:{I}
  umov=0e003c00
copy.s.scalar: =w@0 .{E}@5:{I}
  mov=0e003c00
copy.d.scalar: =x@0 .{E}@5:{I}
  umov=4e003c00 mov=4e003c00
copy.bh.scalar: =w@0 .{E}@5:{I}
  smov=0e002c00
copy.bhs.scalar: =x@0 .{E}@5:{I}
  smov=4e002c00
: =8b@0 8b@5 8b@16 u(2:0@11)
  ext=2e000000
: =16b@0 16b@5 16b@16 u(3:0@11)
  ext=6e000000
tables: ={V}@0 16b*{C}@5 {V}@16
  tbl=0e000000
tables: +{V}@0 16b*{C}@5 {V}@16
  tbx=0e001000

# Constants
none.b: ={V}@0 byte
  movi=0f00e400
none.h: ={V}@0 byte lsl@0:u(3@13)?
  movi=0f008400 mvni=2f008400 orr=0f009400 bic=2f009400
none.s: ={V}@0 byte lsl@0:u(4:3@13)?
  movi=0f000400 mvni=2f000400 orr=0f001400 bic=2f001400
none.s: ={V}@0 byte msl@0:8+u(3@12)
  movi=0f00c400 mvni=2f00c400
: =2d@0 bytemask
  movi=6f00e400
: =d@0 bytemask
  movi=2f00e400
none.s: ={V}@0 fractions
  fmov=0f00f400
: =2d@0 fractions
  fmov=6f00f400

# Structures in memory. Each may move its base on, by its own size or by a register.
list.bhsd.all: {V}*1@0 [xsp@5] after{B1}
  <move>1=0c007000
list.bhsd.all: {V}*2@0 [xsp@5] after{B2}
  <move>1=0c00a000
list.bhsd.all: {V}*3@0 [xsp@5] after{B3}
  <move>1=0c006000
list.bhsd.all: {V}*4@0 [xsp@5] after{B4}
  <move>1=0c002000
list.bhsd: {V}*2@0 [xsp@5] after{B2}
  <move>2=0c008000
list.bhsd: {V}*3@0 [xsp@5] after{B3}
  <move>3=0c004000
list.bhsd: {V}*4@0 [xsp@5] after{B4}
  <move>4=0c000000
list.bhsd.all: {V}*1@0 [xsp@5] after{S1}
  ld1r=0d40c000
list.bhsd.all: {V}*2@0 [xsp@5] after{S2}
  ld2r=0d60c000
list.bhsd.all: {V}*3@0 [xsp@5] after{S3}
  ld3r=0d40e000
list.bhsd.all: {V}*4@0 [xsp@5] after{S4}
  ld4r=0d60e000
lane.bhsd.scalar: .{E}*1@0:{M} [xsp@5] after{S1}
  <move>1=0d000000
lane.bhsd.scalar: .{E}*2@0:{M} [xsp@5] after{S2}
  <move>2=0d200000
lane.bhsd.scalar: .{E}*3@0:{M} [xsp@5] after{S3}
  <move>3=0d002000
lane.bhsd.scalar: .{E}*4@0:{M} [xsp@5] after{S4}
  <move>4=0d202000

[dotprod]
: +2s@0 8b@5 8b@16
  <sign>dot=0e809400
: +4s@0 16b@5 16b@16
  <sign>dot=4e809400
[aes]
: +16b@0 16b@5
  aese=4e284800 aesd=4e285800 aesmc=4e286800 aesimc=4e287800
: =1q@0 1d@5 1d@16
  pmull=0ee0e000
: =1q@0 2d@5 2d@16
  pmull2=4ee0e000
[sha2]
: +q@0 s@5 4s@16
  sha1c=5e000000 sha1p=5e001000 sha1m=5e002000
: +q@0 q@5 4s@16
  sha256h=5e004000 sha256h2=5e005000
: +4s@0 4s@5 4s@16
  sha1su0=5e003000 sha256su1=5e006000
: +4s@0 4s@5
  sha1su1=5e281800 sha256su0=5e282800
: =s@0 s@5
  sha1h=5e280800
[sha3]
: =16b@0 16b@5 16b@16 16b@10
  eor3=ce000000 bcax=ce200000
: =2d@0 2d@5 2d@16
  rax1=ce608c00
: =2d@0 2d@5 2d@16 u(5:0@10)
  xar=ce800000
: +q@0 q@5 2d@16
  sha512h=ce608000 sha512h2=ce608400
: +2d@0 2d@5
  sha512su0=cec08000
: +2d@0 2d@5 2d@16
  sha512su1=ce608800
"""
