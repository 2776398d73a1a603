"""The x86 instruction set, as text that table.py reads when a mnemonic is first used.

A family is a heading, at the margin, and the indented mnemonics that share it:

    SUFFIXES  OPERANDS ENCODING | OPERANDS ENCODING ...
        name=first,second ...

`$1`, `$2` ... in the heading stand for a mnemonic's arguments, in which a dot separates words.
A line that begins with `|` continues the heading. The first row that fits is the one encoded.
SUFFIXES are the size letters that the mnemonic takes. `-` means none, or no operands.
In a name, CC stands for each condition, PP and QQ for SSE's and AVX's predicates, and NN for
the operand orders of a fused multiply-add; the code becomes the last argument.

Operands are in AT&T order. One that ends in `!` is written, in `&` read and written.
    r rm i acc      register, register or memory, immediate, accumulator: of the suffix's size
    r8 rm16 i8 ...  the same, of a fixed size; s8 is a byte that is sign-extended
    m  abs  rel     memory; memory by address alone; a branch target
    x y v p st      xmm, ymm, either (one row for each), mmx, x87; with m, or memory
    vx vy           memory with a vector index
    xlow xhigh ...  registers 0-7 and 8-15, where a second form gets the shorter VEX prefix
    both            one register, in ModRM.reg and ModRM.rm
A register goes in ModRM.reg, or after `=` in ModRM.rm, `+` the opcode, `^` VEX.vvvv and `#` an
immediate. After `~` an operand is implied by the opcode, as are named registers.

An encoding is bytes in hexadecimal, and:
    /0 ... /7       ModRM.reg            w, w8     add 1, or 8, unless the size is a byte
    +1 ... +f       add to the opcode    :00       a constant immediate
    W, L            set REX.W, VEX.L     VEX       a VEX prefix
    o16 o32         operand size         AVX       the same, in the mnemonic with `v` before it
    a16 a32 a64     address size         stack     sized as the stack is: 64 bits need no REX.W
    no64 only64     modes                unsized   the suffix changes nothing
    wide            a size of 32 bits needs no prefix even in 16-bit code
    gcc             sized as the stack is under .code16gcc
    got             the linker may rewrite a load from the GOT
    short           a branch that has a long form, chosen by layout
    =b =wl ...      only for these suffixes
"""

from typing import Final

GENERAL: Final = """
bwlq  r,rm& 00 $1 w | rm,r& 02 $1 w got | s8,rm& 83 $2 =wlq | i,acc& 04 $1 w | i,rm& 80 $2 w
    add=+0,/0 or=+8,/1 adc=+10,/2 sbb=+18,/3 and=+20,/4 sub=+28,/5 xor=+30,/6
bwlq  r,rm 38 w | rm,r 3a w got | s8,rm 83 /7 =wlq | i,acc 3c w | i,rm 80 /7 w
    cmp
bwlq  r,rm 84 w got | m,r 84 w got | i,acc a8 w | i,rm f6 /0 w
    test
bwlq  abs,acc! a0 w no64 | acc,abs! a2 w no64 | far,acc! a0 w only64 | acc,far! a2 w only64
|  r,rm! 88 w | rm,r! 8a w got | i,+r! b0 w8 =bwl | i,rm! c6 /0 w | i64,+r! b8 =q
|  seg,=r! 8c =wl | seg,=r! 8c =q unsized | seg,m! 8c =w unsized
|  =r,seg! 8e =wlq unsized | m,seg! 8e =w unsized
|  cr,=r! 0f 20 =l no64 unsized | cr,=r! 0f 20 =q unsized
|  =r,cr! 0f 22 =l no64 unsized | =r,cr! 0f 22 =q unsized
|  dr,=r! 0f 21 =l no64 unsized | dr,=r! 0f 21 =q unsized
|  =r,dr! 0f 23 =l no64 unsized | =r,dr! 0f 23 =q unsized
    mov
bwlq  i64,+r! b8 =q | abs,acc! a0 w only64 | acc,abs! a2 w only64
    movabs
wlq  rm8,r! 0f $1
    movzb=b6 movsb=be
lq  rm16,r! 0f $1
    movzw=b7 movsw=bf
q  rm32,r! 63
    movsl
-  rm8,r16! 0f $1 o16 | rm8,r32! 0f $1 o32 | rm8,r64! 0f $1 W
    movzx=b6 movsx=be movzxb=b6 movsxb=be
-  rm16,r32! 0f $1 o32 | rm16,r64! 0f $1 W
    movzx=b7 movsx=bf movzxw=b7 movsxw=bf
-  rm32,r64! 63 W
    movsx movsxl movsxd
wlq  m,r! 8d
    lea
bwlq  rax&,rax& 90 =q unsized | eax&,eax& 87 c0 =l only64 | +r&,acc& 90 =wlq | acc&,+r& 90 =wlq
|  r&,rm& 86 w | m&,r& 86 w
    xchg
bwlq  r&,rm& 0f c0 w
    xadd
bwlq  r,rm& 0f b0 w
    cmpxchg
bwlq  +r& $1 =wl no64 | rm& fe $2 w
    inc=40,/0 dec=48,/1
bwlq  rm& f6 $1 w
    not=/2 neg=/3
bwlq  rm f6 $1 w
    mul=/4 imul=/5
bwlq  rm f6 $1 w | rm,acc f6 $1 w
    div=/6 idiv=/7
wlq  rm,r& 0f af | s8,rm,r! 6b | i,rm,r! 69 | s8,both& 6b | i,both& 69
    imul
bwlq  one,rm& d0 $1 w | i8,rm& c0 $1 w | cl,rm& d2 $1 w | rm& d0 $1 w
    rol=/0 ror=/1 rcl=/2 rcr=/3 shl=/4 sal=/4 shr=/5 sar=/7
wlq  i8,r,rm& 0f $1 | cl,r,rm& 0f $1 +1 | r,rm& 0f $1 +1
    shld=a4 shrd=ac
wlq  r,rm 0f a3 | i8,rm 0f ba /4
    bt
wlq  r,rm& 0f $1 | i8,rm& 0f ba $2
    bts=ab,/5 btr=b3,/6 btc=bb,/7
wlq  rm,r! $1
    bsf=0f.bc bsr=0f.bd popcnt=f3.0f.b8 tzcnt=f3.0f.bc lzcnt=f3.0f.bd
wlq  rm,r! 0f $1 | =r16,r! 0f $1
    lar=02 lsl=03
wlq  rm,r& 0f 40 $1
    cmovCC
b  rm! 0f 90 /0 $1
    setCC
lq  +r& 0f c8
    bswap
wlq  m,r! 0f 38 f0 | r,m! 0f 38 f1
    movbe
bwlq  rm,r32& f2 0f 38 f0 w =bwl | rm,r64& f2 0f 38 f0 w W =bq
    crc32
wlq  +r 50 stack | rm ff /6 stack | s8 6a stack | i 68 stack | fs 0f a0 stack | gs 0f a8 stack
|  es 06 stack no64 | cs 0e stack no64 | ss 16 stack no64 | ds 1e stack no64
    push
wlq  +r! 58 stack | rm! 8f /0 stack | fs! 0f a1 stack | gs! 0f a9 stack
|  es! 07 stack no64 | ss! 17 stack no64 | ds! 1f stack no64
    pop
wlq  - $1 stack
    pushf=9c popf=9d leave=c9 pusha=60.no64 popa=61.no64
wlq  i16,i8 c8 stack
    enter
wlq  - c3 stack | i16 c2 stack
    ret
wlq  - cb gcc | i16 ca gcc
    lret retf
wlq  - cf
    iret
wlq  rel e8 stack | rm ff /2 stack got | i16,i 9a =wl no64 stack
    call
-  rel eb short
    jmp
wlq  rm ff /4 =q stack got | rm ff /4 =w got | rm ff /4 =l no64 got | i16,i ea =wl no64
    jmp
wl  m ff $2 | i16,i $1 no64
    ljmp=ea,/5
wl  m ff /3 gcc | i16,i 9a no64 gcc
    lcall
-  rel 70 $1 short
    jCC
-  rel8 $1
    loop=e2 loope=e1 loopz=e1 loopne=e0 loopnz=e0 jcxz=e3.a16.no64 jecxz=e3.a32 jrcxz=e3.only64
    loopw=e2.a16.no64 loopl=e2.a32 loopq=e2.only64
-  rel c7 f8
    xbegin
-  three cc | i8 cd
    int
-  i8 c6 f8
    xabort
-  - 90
    nop
wlq  rm 0f 1f /0
    nop
bwlq  - $1 w | ~m,~m $1 w
    movs=a4 cmps=a6
bwlq  - $1 w | ~m,acc $1 w | ~m $1 w
    lods=ac scas=ae
bwlq  - aa w | acc,~m aa w | ~m aa w
    stos
bwl  - 6c w | dx,~m 6c w
    ins
bwl  - 6e w | ~m,dx 6e w
    outs
bwl  i8,acc! e4 w | dx,acc! ec w | i8 e4 w | dx ec w
    in
bwl  acc,i8 e6 w | acc,dx ee w | i8 e6 w | dx ee w
    out
-  - $1
    cbtw=98.o16 cwtl=98.o32 cltq=98.W cwtd=99.o16 cltd=99.o32 cqto=99.W
    cbw=98.o16 cwde=98.o32 cdqe=98.W cwd=99.o16 cdq=99.o32 cqo=99.W movsd=a5.o32 cmpsd=a7.o32
    clc=f8 stc=f9 cmc=f5 cld=fc std=fd cli=fa sti=fb lahf=9f sahf=9e hlt=f4 xlat=d7 xlatb=d7
    int1=f1 int3=cc into=ce.no64 ud2=0f.0b ud2a=0f.0b pause=f3.90 cpuid=0f.a2
    aaa=37.no64 aas=3f.no64 daa=27.no64 das=2f.no64 aam=d4.0a.no64 aad=d5.0a.no64
    lfence=0f.ae.e8 mfence=0f.ae.f0 sfence=0f.ae.f8 endbr64=f3.0f.1e.fa endbr32=f3.0f.1e.fb
    xend=0f.01.d5 xtest=0f.01.d6 serialize=0f.01.e8
-  ~m d7
    xlat xlatb
-  i8 $1 no64
    aam=d4 aad=d5
wlq  rm,r 0f $1
    ud0=ff ud1=b9
-  m $1
    cmpxchg8b=0f.c7./1 cmpxchg16b=0f.c7./1.W prefetch=0f.0d./0 prefetchw=0f.0d./1
    prefetchnta=0f.18./0 prefetcht0=0f.18./1 prefetcht1=0f.18./2 prefetcht2=0f.18./3
    clflush=0f.ae./7 clflushopt=66.0f.ae./7 clwb=66.0f.ae./6 cldemote=0f.1c./0
lq  r,m! $1
    movnti=0f.c3.wide movdiri=0f.38.f9.wide
-  r32,m! $1
    wrssd=0f.38.f6 wrussd=66.0f.38.f5
-  r64,m! $1 W
    wrssq=0f.38.f6 wrussq=66.0f.38.f5
-  =r16! 0f c7 $1 o16 | =r32! 0f c7 $1 o32 | =r64! 0f c7 $1 W
    rdrand=/6 rdseed=/7
lq  rm,r& $1 0f 38 f6 wide
    adcx=66 adox=f3
lq  rm,^r,r! VEX $1
    andn=0f.38.f2 pdep=f2.0f.38.f5 pext=f3.0f.38.f5
lq  rm,^r!,r! VEX f2 0f 38 f6
    mulx
lq  ^r,rm,r! VEX $1
    bextr=0f.38.f7 bzhi=0f.38.f5 sarx=f3.0f.38.f7 shlx=66.0f.38.f7 shrx=f2.0f.38.f7
lq  rm,^r! VEX 0f 38 f3 $1
    blsr=/1 blsmsk=/2 blsi=/3
lq  i8,rm,r! VEX f2 0f 3a f0
    rorx
"""

SYSTEM: Final = """
-  - $1
    syscall=0f.05 sysenter=0f.34 sysret=0f.07 sysretl=0f.07.o32 sysretq=0f.07.W sysexit=0f.35
    sysexitl=0f.35.only64 sysexitq=0f.35.W clts=0f.06 invd=0f.08 wbinvd=0f.09 wbnoinvd=f3.0f.09
    wrmsr=0f.30 rdtsc=0f.31 rdmsr=0f.32 rdpmc=0f.33 getsec=0f.37 rsm=0f.aa
    vmcall=0f.01.c1 vmlaunch=0f.01.c2 vmresume=0f.01.c3 vmxoff=0f.01.c4 pconfig=0f.01.c5
    monitor=0f.01.c8 mwait=0f.01.c9 clac=0f.01.ca stac=0f.01.cb encls=0f.01.cf enclu=0f.01.d7
    xgetbv=0f.01.d0 xsetbv=0f.01.d1 vmfunc=0f.01.d4 vmrun=0f.01.d8 vmmcall=0f.01.d9
    vmgexit=f3.0f.01.d9 vmload=0f.01.da vmsave=0f.01.db stgi=0f.01.dc clgi=0f.01.dd
    skinit=0f.01.de invlpga=0f.01.df rdpkru=0f.01.ee wrpkru=0f.01.ef swapgs=0f.01.f8.only64
    rdtscp=0f.01.f9 monitorx=0f.01.fa mwaitx=0f.01.fb clzero=0f.01.fc rdpru=0f.01.fd
    invlpgb=0f.01.fe tlbsync=0f.01.ff setssbsy=f3.0f.01.e8 saveprevssp=f3.0f.01.ea
    tdcall=66.0f.01.cc seamcall=66.0f.01.cf.only64 pvalidate=f2.0f.01.ff
-  rax 0f 01 $1 only64 | eax 0f 01 $1 a32
    vmrun=d8 vmload=da vmsave=db
-  rax,~r32 0f 01 df only64 | eax,~r32 0f 01 df a32
    invlpga
-  rax,~r64,~r64 0f 01 $1 only64 | rax,~r32,~r32 0f 01 $1 only64 | eax,~r32,~r32 0f 01 $1 a32
    monitor=c8 monitorx=fa
-  eax,~r32 0f 01 c9 | rax,~r64 0f 01 c9 only64
    mwait
-  eax,~r32,~r32 0f 01 fb
    mwaitx
wlq  m 0f 01 $1 =wl no64 | m 0f 01 $1 =q unsized
    sgdt=/0 sidt=/1 lgdt=/2 lidt=/3
w  rm $1 unsized
    lldt=0f.00./2 ltr=0f.00./3 verr=0f.00./4 verw=0f.00./5 lmsw=0f.01./6
wlq  =r! $1 =wl | =r! $1 $2 =q | m! $1 =w unsized
    sldt=0f.00./0,unsized str=0f.00./1,unsized smsw=0f.01./4,W
wl  m,r! $1
    lds=c5.no64 les=c4.no64 lss=0f.b2 lfs=0f.b4 lgs=0f.b5
w  r,rm& 63 no64 unsized
    arpl
wl  r,m 62 no64
    bound
-  m $1
    invlpg=0f.01./7 fxsave=0f.ae./0 fxrstor=0f.ae./1 xsave=0f.ae./4 xrstor=0f.ae./5
    xsaveopt=0f.ae./6 xrstors=0f.c7./3 xsavec=0f.c7./4 xsaves=0f.c7./5
    fxsave64=0f.ae./0.W fxrstor64=0f.ae./1.W fxsaveq=0f.ae./0.W fxrstorq=0f.ae./1.W
    xsave64=0f.ae./4.W xrstor64=0f.ae./5.W xsaveopt64=0f.ae./6.W xrstors64=0f.c7./3.W
    xsavec64=0f.c7./4.W xsaves64=0f.c7./5.W vmptrld=0f.c7./6 vmptrst=0f.c7./7
    vmclear=66.0f.c7./6 vmxon=f3.0f.c7./6 rstorssp=f3.0f.01./5 clrssbsy=f3.0f.ae./6
-  m,r64 $1 only64 | m,r32 $1 no64
    invept=66.0f.38.80 invvpid=66.0f.38.81 invpcid=66.0f.38.82
-  m,r64 $1 only64 | m,r32 $1 a32
    movdir64b=66.0f.38.f8 enqcmd=f2.0f.38.f8 enqcmds=f3.0f.38.f8
lq  r,rm! 0f 78 =l no64 unsized | r,rm! 0f 78 =q unsized
    vmread
lq  rm,r 0f 79 =l no64 unsized | rm,r 0f 79 =q unsized
    vmwrite
-  =r32! $1 | =r64! $1 W
    rdfsbase=f3.0f.ae./0 rdgsbase=f3.0f.ae./1
-  =r32 $1 | =r64 $1 W
    wrfsbase=f3.0f.ae./2 wrgsbase=f3.0f.ae./3
-  =r64! f3 0f c7 /7 only64 | =r32! f3 0f c7 /7 no64
    rdpid
-  =r64 f3 0f ae /6 only64 | =r32 f3 0f ae /6 a32
    umonitor
-  =r32 $1 0f ae /6 | =r32,~r32,eax $1 0f ae /6
    tpause=66 umwait=f2
-  =r32& $1
    rdsspd=f3.0f.1e./1 incsspd=f3.0f.ae./5
-  =r64& $1 W
    rdsspq=f3.0f.1e./1 incsspq=f3.0f.ae./5
"""

X87: Final = """
-  m $1
    flds=d9./0 fldl=dd./0 fldt=db./5 filds=df./0 fildl=db./0 fildll=df./5 fildq=df./5
    fld=d9./0 fild=df./0 fbld=df./4 fldcw=d9./5 fldenv=d9./4 frstor=dd./4
    fadds=d8./0 fmuls=d8./1 fcoms=d8./2 fcomps=d8./3 fsubs=d8./4 fsubrs=d8./5 fdivs=d8./6
    fdivrs=d8./7 faddl=dc./0 fmull=dc./1 fcoml=dc./2 fcompl=dc./3 fsubl=dc./4 fsubrl=dc./5
    fdivl=dc./6 fdivrl=dc./7 fiaddl=da./0 fimull=da./1 ficoml=da./2 ficompl=da./3 fisubl=da./4
    fisubrl=da./5 fidivl=da./6 fidivrl=da./7 fiadds=de./0 fimuls=de./1 ficoms=de./2
    ficomps=de./3 fisubs=de./4 fisubrs=de./5 fidivs=de./6 fidivrs=de./7
-  m! $1
    fsts=d9./2 fstl=dd./2 fstps=d9./3 fstpl=dd./3 fstpt=db./7 fists=df./2 fistl=db./2
    fistps=df./3 fistpl=db./3 fistpll=df./7 fistpq=df./7 fisttps=df./1 fisttpl=db./1
    fisttpll=dd./1 fisttpq=dd./1 fbstp=df./6 fnstcw=d9./7 fstcw=9b.d9./7 fnstsw=dd./7
    fstsw=9b.dd./7 fnstenv=d9./6 fstenv=9b.d9./6 fnsave=dd./6 fsave=9b.dd./6
-  ax! $1 | - $1
    fnstsw=df.e0 fstsw=9b.df.e0
-  +st $1
    fld=d9.c0 fst=dd.d0 fstp=dd.d8 ffree=dd.c0 ffreep=df.c0
-  +st $1 | - $1 +1
    fxch=d9.c8 fcom=d8.d0 fcomp=d8.d8 fucom=dd.e0 fucomp=dd.e8
-  +st,st0& d8 $1 | st0,+st& dc $1 | +st d8 $1 | - de $1 +1
    fadd=c0 fmul=c8 fsub=e0 fsubr=e8 fdiv=f0 fdivr=f8
-  st0,+st& de $1 | +st de $1 | - de $1 +1
    faddp=c0 fmulp=c8 fsubp=e0 fsubrp=e8 fdivp=f0 fdivrp=f8
-  +st,st0 $1 | +st $1 | - $1 +1
    fcomi=db.f0 fcomip=df.f0 fucomi=db.e8 fucomip=df.e8 fcompi=df.f0 fucompi=df.e8
-  +st,st0& $1
    fcmovb=da.c0 fcmovnae=da.c0 fcmove=da.c8 fcmovbe=da.d0 fcmovna=da.d0 fcmovu=da.d8
    fcmovnb=db.c0 fcmovae=db.c0 fcmovne=db.c8 fcmovnbe=db.d0 fcmova=db.d0 fcmovnu=db.d8
-  - $1
    fchs=d9.e0 fabs=d9.e1 ftst=d9.e4 fxam=d9.e5 fld1=d9.e8 fldl2t=d9.e9 fldl2e=d9.ea
    fldpi=d9.eb fldlg2=d9.ec fldln2=d9.ed fldz=d9.ee f2xm1=d9.f0 fyl2x=d9.f1 fptan=d9.f2
    fpatan=d9.f3 fxtract=d9.f4 fprem1=d9.f5 fdecstp=d9.f6 fincstp=d9.f7 fprem=d9.f8
    fyl2xp1=d9.f9 fsqrt=d9.fa fsincos=d9.fb frndint=d9.fc fscale=d9.fd fsin=d9.fe fcos=d9.ff
    fnop=d9.d0 fcompp=de.d9 fucompp=da.e9 fninit=db.e3 finit=9b.db.e3 fnclex=db.e2
    fclex=9b.db.e2 fwait=9b wait=9b emms=0f.77 femms=0f.0e
"""

VECTOR: Final = """
-  xm,x! $1 $2 | x,m! $1 $3 | xhigh,=xlow! AVX $1 $3 | yhigh,=ylow! AVX L $1 $3
|  vm,v! AVX $1 $2 | v,m! AVX $1 $3
    movaps=0f,28,29 movapd=66.0f,28,29 movups=0f,10,11 movupd=66.0f,10,11
    movdqa=66.0f,6f,7f movdqu=f3.0f,6f,7f
-  xm,x! $1 10 | x,m! $1 11 | m,x! AVX $1 10 | x,m! AVX $1 11
|  xhigh,^x,=xlow! AVX $1 11 | =x,^x,x! AVX $1 10
    movss=f3.0f movsd=f2.0f
-  rm32,x! 66 0f 6e | x,rm32! 66 0f 7e | =r64,x! 66 0f 6e W | x,=r64! 66 0f 7e W
|  rm32,p! 0f 6e | p,rm32! 0f 7e | =r64,p! 0f 6e W | p,=r64! 0f 7e W
|  rm32,x! AVX 66 0f 6e | x,rm32! AVX 66 0f 7e | =r64,x! AVX 66 0f 6e W | x,=r64! AVX 66 0f 7e W
    movd
-  xm,x! f3 0f 7e | x,m! 66 0f d6 | =r64,x! 66 0f 6e W | x,=r64! 66 0f 7e W
|  pm,p! 0f 6f | p,m! 0f 7f | =r64,p! 0f 6e W | p,=r64! 0f 7e W
|  xhigh,=xlow! AVX 66 0f d6 | xm,x! AVX f3 0f 7e | x,m! AVX 66 0f d6
|  =r64,x! AVX 66 0f 6e W | x,=r64! AVX 66 0f 7e W
    movq
-  m,x& $1 | x,m& $1 +1 | m,^x,x! AVX $1 | x,m! AVX $1 +1
    movlps=0f.12 movlpd=66.0f.12 movhps=0f.16 movhpd=66.0f.16
-  =x,x& $1 | =x,^x,x! AVX $1
    movhlps=0f.12 movlhps=0f.16
-  x,m! $1 | v,m! AVX $1
    movntps=0f.2b movntpd=66.0f.2b movntdq=66.0f.e7
-  m,x! $1 | m,v! AVX $1
    lddqu=f2.0f.f0 movntdqa=66.0f.38.2a
-  =x,r32! $1 | =x,r64! $1 only64 | =v,r32! AVX $1 | =v,r64! AVX $1 only64
    movmskps=0f.50 movmskpd=66.0f.50 pmovmskb=66.0f.d7
-  =x,x 66 0f f7 | =x,x AVX 66 0f f7
    maskmovdqu
-  m $1 | m AVX $1
    ldmxcsr=0f.ae./2
-  m! $1 | m! AVX $1
    stmxcsr=0f.ae./3
-  xm,x& $1 | vm,^v,v! AVX $1
    addps=0f.58 mulps=0f.59 subps=0f.5c minps=0f.5d divps=0f.5e maxps=0f.5f andps=0f.54
    andnps=0f.55 orps=0f.56 xorps=0f.57 unpcklps=0f.14 unpckhps=0f.15
    addpd=66.0f.58 mulpd=66.0f.59 subpd=66.0f.5c minpd=66.0f.5d divpd=66.0f.5e maxpd=66.0f.5f
    andpd=66.0f.54 andnpd=66.0f.55 orpd=66.0f.56 xorpd=66.0f.57 unpcklpd=66.0f.14
    unpckhpd=66.0f.15 addsubps=f2.0f.d0 addsubpd=66.0f.d0 haddps=f2.0f.7c haddpd=66.0f.7c
    hsubps=f2.0f.7d hsubpd=66.0f.7d punpcklqdq=66.0f.6c punpckhqdq=66.0f.6d
    pmuldq=66.0f.38.28 pcmpeqq=66.0f.38.29 packusdw=66.0f.38.2b pcmpgtq=66.0f.38.37
    pminsb=66.0f.38.38 pminsd=66.0f.38.39 pminuw=66.0f.38.3a pminud=66.0f.38.3b
    pmaxsb=66.0f.38.3c pmaxsd=66.0f.38.3d pmaxuw=66.0f.38.3e pmaxud=66.0f.38.3f
    pmulld=66.0f.38.40 aesenc=66.0f.38.dc aesenclast=66.0f.38.dd aesdec=66.0f.38.de
    aesdeclast=66.0f.38.df gf2p8mulb=66.0f.38.cf
    pclmullqlqdq=66.0f.3a.44.:00 pclmulhqlqdq=66.0f.3a.44.:01
    pclmullqhqdq=66.0f.3a.44.:10 pclmulhqhqdq=66.0f.3a.44.:11
-  xm,x& $1 | xm,^x,x! AVX $1
    addss=f3.0f.58 mulss=f3.0f.59 subss=f3.0f.5c minss=f3.0f.5d divss=f3.0f.5e maxss=f3.0f.5f
    addsd=f2.0f.58 mulsd=f2.0f.59 subsd=f2.0f.5c minsd=f2.0f.5d divsd=f2.0f.5e maxsd=f2.0f.5f
-  xm,x! $1 | xm,^x,x! AVX $1
    sqrtss=f3.0f.51 sqrtsd=f2.0f.51 rsqrtss=f3.0f.52 rcpss=f3.0f.53
    cvtss2sd=f3.0f.5a cvtsd2ss=f2.0f.5a
-  xm,x! $1 | vm,v! AVX $1
    sqrtps=0f.51 sqrtpd=66.0f.51 rsqrtps=0f.52 rcpps=0f.53 cvtdq2ps=0f.5b cvtps2dq=66.0f.5b
    cvttps2dq=f3.0f.5b movsldup=f3.0f.12 movshdup=f3.0f.16 movddup=f2.0f.12
-  xm,x! $1 | xm,v! AVX $1
    cvtps2pd=0f.5a cvtdq2pd=f3.0f.e6
    pmovsxbw=66.0f.38.20 pmovsxbd=66.0f.38.21 pmovsxbq=66.0f.38.22 pmovsxwd=66.0f.38.23
    pmovsxwq=66.0f.38.24 pmovsxdq=66.0f.38.25 pmovzxbw=66.0f.38.30 pmovzxbd=66.0f.38.31
    pmovzxbq=66.0f.38.32 pmovzxwd=66.0f.38.33 pmovzxwq=66.0f.38.34 pmovzxdq=66.0f.38.35
-  xm,x! $1 | =v,x! AVX $1
    cvtpd2ps=66.0f.5a cvtpd2dq=f2.0f.e6 cvttpd2dq=66.0f.e6
-  xm,x! VEX $1
    vcvtpd2psx=66.0f.5a vcvtpd2dqx=f2.0f.e6 vcvttpd2dqx=66.0f.e6
-  ym,x! VEX L $1
    vcvtpd2psy=66.0f.5a vcvtpd2dqy=f2.0f.e6 vcvttpd2dqy=66.0f.e6
-  xm,x! $1 | xm,x! AVX $1
    phminposuw=66.0f.38.41 aesimc=66.0f.38.db
-  xm,x $1 | xm,x AVX $1
    ucomiss=0f.2e ucomisd=66.0f.2e comiss=0f.2f comisd=66.0f.2f
-  xm,x 66 0f 38 17 | vm,v AVX 66 0f 38 17
    ptest
lq  rm,x! $1 2a wide | rm,^x,x! AVX $1 2a
    cvtsi2ss=f3.0f cvtsi2sd=f2.0f
lq  xm,r! $1 wide | xm,r! AVX $1
    cvttss2si=f3.0f.2c cvtss2si=f3.0f.2d cvttsd2si=f2.0f.2c cvtsd2si=f2.0f.2d
-  xm,x& 66 $1 | pm,p& $1 | vm,^v,v! AVX 66 $1
    punpcklbw=0f.60 punpcklwd=0f.61 punpckldq=0f.62 packsswb=0f.63 pcmpgtb=0f.64 pcmpgtw=0f.65
    pcmpgtd=0f.66 packuswb=0f.67 punpckhbw=0f.68 punpckhwd=0f.69 punpckhdq=0f.6a packssdw=0f.6b
    pcmpeqb=0f.74 pcmpeqw=0f.75 pcmpeqd=0f.76 paddq=0f.d4 pmullw=0f.d5 psubusb=0f.d8
    psubusw=0f.d9 pminub=0f.da pand=0f.db paddusb=0f.dc paddusw=0f.dd pmaxub=0f.de pandn=0f.df
    pavgb=0f.e0 pavgw=0f.e3 pmulhuw=0f.e4 pmulhw=0f.e5 psubsb=0f.e8 psubsw=0f.e9 pminsw=0f.ea
    por=0f.eb paddsb=0f.ec paddsw=0f.ed pmaxsw=0f.ee pxor=0f.ef pmuludq=0f.f4 pmaddwd=0f.f5
    psadbw=0f.f6 psubb=0f.f8 psubw=0f.f9 psubd=0f.fa psubq=0f.fb paddb=0f.fc paddw=0f.fd
    paddd=0f.fe pshufb=0f.38.00 phaddw=0f.38.01 phaddd=0f.38.02 phaddsw=0f.38.03
    pmaddubsw=0f.38.04 phsubw=0f.38.05 phsubd=0f.38.06 phsubsw=0f.38.07 psignb=0f.38.08
    psignw=0f.38.09 psignd=0f.38.0a pmulhrsw=0f.38.0b
-  xm,x! 66 $1 | pm,p! $1 | vm,v! AVX 66 $1
    pabsb=0f.38.1c pabsw=0f.38.1d pabsd=0f.38.1e
-  i8,=x& 66 0f $2 | xm,x& 66 0f $1 | i8,=p& 0f $2 | pm,p& 0f $1
|  i8,=v,^v! AVX 66 0f $2 | xm,^v,v! AVX 66 0f $1
    psrlw=d1,71./2 psrld=d2,72./2 psrlq=d3,73./2 psraw=e1,71./4 psrad=e2,72./4
    psllw=f1,71./6 pslld=f2,72./6 psllq=f3,73./6
-  i8,=x& 66 0f 73 $1 | i8,=v,^v! AVX 66 0f 73 $1
    psrldq=/3 pslldq=/7
-  i8,xm,x& $1 | i8,vm,^v,v! AVX $1
    cmpps=0f.c2 cmppd=66.0f.c2 shufps=0f.c6 shufpd=66.0f.c6 blendps=66.0f.3a.0c
    blendpd=66.0f.3a.0d pblendw=66.0f.3a.0e palignr=66.0f.3a.0f dpps=66.0f.3a.40
    mpsadbw=66.0f.3a.42 pclmulqdq=66.0f.3a.44
-  i8,xm,x& $1 | i8,vm,^v,v! AVX W $1
    gf2p8affineqb=66.0f.3a.ce gf2p8affineinvqb=66.0f.3a.cf
-  i8,xm,x& $1 | i8,xm,^x,x! AVX $1
    cmpss=f3.0f.c2 cmpsd=f2.0f.c2 insertps=66.0f.3a.21 dppd=66.0f.3a.41
-  i8,xm,x! $1 | i8,xm,^x,x! AVX $1
    roundss=66.0f.3a.0a roundsd=66.0f.3a.0b
-  i8,xm,x! $1 | i8,vm,v! AVX $1
    pshufd=66.0f.70 pshufhw=f3.0f.70 pshuflw=f2.0f.70 roundps=66.0f.3a.08 roundpd=66.0f.3a.09
-  i8,xm,x! 66 0f 3a df | i8,xm,x! AVX 66 0f 3a df
    aeskeygenassist
-  i8,xm,x 66 0f 3a $1 | i8,xm,x AVX 66 0f 3a $1
    pcmpestrm=60 pcmpestri=61 pcmpistrm=62 pcmpistri=63
-  xm,x& $1 c2 $2
    cmpPPps=0f cmpPPpd=66.0f cmpPPss=f3.0f cmpPPsd=f2.0f
-  vm,^v,v! VEX $1 c2 $2
    vcmpQQps=0f vcmpQQpd=66.0f
-  xm,^x,x! VEX $1 c2 $2
    vcmpQQss=f3.0f vcmpQQsd=f2.0f
-  xmm0,xm,x& 66 0f 38 $1 | xm,x& 66 0f 38 $1 | #v,vm,^v,v! AVX 66 0f 3a $2
    pblendvb=10,4c blendvps=14,4a blendvpd=15,4b
-  i8,=x,r32! 66 0f c5 | i8,=x,r64! 66 0f c5 only64 | i8,x,m! 66 0f 3a 15 | i8,=p,r32! 0f c5
|  i8,=x,r32! AVX 66 0f c5 | i8,=x,r64! AVX 66 0f c5 only64 | i8,x,m! AVX 66 0f 3a 15
    pextrw
-  i8,x,rm32! $1 | i8,x,rm32! AVX $1
    pextrd=66.0f.3a.16
-  i8,x,rm32! $1 | i8,x,=r64! $1 only64 | i8,x,rm32! AVX $1 | i8,x,=r64! AVX $1 only64
    pextrb=66.0f.3a.14 extractps=66.0f.3a.17
-  i8,x,rm64! 66 0f 3a 16 W | i8,x,rm64! AVX 66 0f 3a 16 W only64
    pextrq
-  i8,rm32,x& $1 | i8,=r64,x& $1 only64 | i8,rm32,^x,x! AVX $1 | i8,=r64,^x,x! AVX $1 only64
    pinsrb=66.0f.3a.20 pinsrw=66.0f.c4
-  i8,rm32,x& $1 | i8,rm32,^x,x! AVX $1
    pinsrd=66.0f.3a.22
-  i8,rm64,x& 66 0f 3a 22 W | i8,rm64,^x,x! AVX 66 0f 3a 22 W only64
    pinsrq
-  xm,x& 0f 38 $1
    sha1nexte=c8 sha1msg1=c9 sha1msg2=ca sha256rnds2=cb sha256msg1=cc sha256msg2=cd
-  xmm0,xm,x& 0f 38 cb
    sha256rnds2
-  i8,xm,x& 0f 3a cc
    sha1rnds4
-  i8,pm,p& $1
    pshufw=0f.70 palignr=0f.3a.0f
-  pm,p& 0f 0f $1
    pi2fw=:0c pi2fd=:0d pf2iw=:1c pf2id=:1d pfnacc=:8a pfpnacc=:8e pfcmpge=:90 pfmin=:94 pfrcp=:96
    pfrsqrt=:97 pfsub=:9a pfadd=:9e pfcmpgt=:a0 pfmax=:a4 pfrcpit1=:a6 pfrsqit1=:a7 pfsubr=:aa
    pfacc=:ae pfcmpeq=:b0 pfmul=:b4 pfrcpit2=:b6 pmulhrw=:b7 pswapd=:bb pavgusb=:bf
-  i8,rm32,p& 0f c4
    pinsrw
-  =p,r32! 0f d7
    pmovmskb
-  p,m! 0f e7
    movntq
-  =p,p 0f f7
    maskmovq
-  =p,x! f3 0f d6
    movq2dq
-  =x,p! f2 0f d6
    movdq2q
-  pm,x& $1
    cvtpi2ps=0f.2a cvtpi2pd=66.0f.2a
-  xm,p! $1
    cvttps2pi=0f.2c cvtps2pi=0f.2d cvttpd2pi=66.0f.2c cvtpd2pi=66.0f.2d
-  - VEX $1
    vzeroupper=0f.77 vzeroall=0f.77.L
-  xm,v! VEX 66 0f 38 $1
    vbroadcastss=18 vpbroadcastb=78 vpbroadcastw=79 vpbroadcastd=58 vpbroadcastq=59 vcvtph2ps=13
-  xm,y! VEX L 66 0f 38 19
    vbroadcastsd
-  m,y! VEX L 66 0f 38 $1
    vbroadcastf128=1a vbroadcasti128=5a
-  i8,v,xm! VEX 66 0f 3a 1d
    vcvtps2ph
-  i8,y,xm! VEX L 66 0f 3a $1
    vextractf128=19 vextracti128=39
-  i8,xm,^y,y! VEX L 66 0f 3a $1
    vinsertf128=18 vinserti128=38
-  i8,ym,^y,y! VEX L 66 0f 3a $1
    vperm2f128=06 vperm2i128=46
-  i8,ym,y! VEX L W 66 0f 3a $1
    vpermq=00 vpermpd=01
-  ym,^y,y! VEX L 66 0f 38 $1
    vpermd=36 vpermps=16
-  vm,^v,v! VEX 66 0f 38 $1 | i8,vm,v! VEX 66 0f 3a $2
    vpermilps=0c,04 vpermilpd=0d,05
-  i8,vm,^v,v! VEX 66 0f 3a 02
    vpblendd
-  vm,^v,v! VEX 66 0f 38 $1
    vpsrlvd=45 vpsrlvq=45.W vpsravd=46 vpsllvd=47 vpsllvq=47.W
-  vm,v VEX 66 0f 38 $1
    vtestps=0e vtestpd=0f
-  m,^v,v! VEX 66 0f 38 $1 | v,^v,m! VEX 66 0f 38 $1 +2
    vmaskmovps=2c vmaskmovpd=2d vpmaskmovd=8c vpmaskmovq=8c.W
-  ^x&,vx,x& VEX 66 0f 38 $1 | ^y&,vy,y& VEX L 66 0f 38 $1
    vpgatherdd=90 vgatherdps=92 vpgatherqq=91.W vgatherqpd=93.W
-  ^v&,vx,v& VEX W 66 0f 38 $1
    vpgatherdq=90 vgatherdpd=92
-  ^x&,vx,x& VEX 66 0f 38 $1 | ^x&,vy,x& VEX L 66 0f 38 $1
    vpgatherqd=91 vgatherqps=93
-  vm,^v,v& VEX 66 0f 38 $1 $2
    vfmaddsubNNps=96 vfmaddsubNNpd=96.W vfmsubaddNNps=97 vfmsubaddNNpd=97.W vfmaddNNps=98
    vfmaddNNpd=98.W vfmsubNNps=9a vfmsubNNpd=9a.W vfnmaddNNps=9c vfnmaddNNpd=9c.W
    vfnmsubNNps=9e vfnmsubNNpd=9e.W
-  xm,^x,x& VEX 66 0f 38 $1 $2
    vfmaddNNss=99 vfmaddNNsd=99.W vfmsubNNss=9b vfmsubNNsd=9b.W vfnmaddNNss=9d
    vfnmaddNNsd=9d.W vfnmsubNNss=9f vfnmsubNNsd=9f.W
-  vm,#v,^v,v! VEX W 66 0f 3a $1 | #v,vm,^v,v! VEX 66 0f 3a $1
    vfmaddsubps=5c vfmaddsubpd=5d vfmsubaddps=5e vfmsubaddpd=5f vfmaddps=68 vfmaddpd=69
    vfmsubps=6c vfmsubpd=6d vfnmaddps=78 vfnmaddpd=79 vfnmsubps=7c vfnmsubpd=7d
-  xm,#x,^x,x! VEX W 66 0f 3a $1 | #x,xm,^x,x! VEX 66 0f 3a $1
    vfmaddss=6a vfmaddsd=6b vfmsubss=6e vfmsubsd=6f vfnmaddss=7a vfnmaddsd=7b vfnmsubss=7e
    vfnmsubsd=7f
"""

# What stands in a name for a list of spellings: for each code in turn, its spellings.
CONDITIONS: Final = (
    "o no b,c,nae ae,nb,nc e,z ne,nz be,na a,nbe s ns p,pe np,po l,nge ge,nl le,ng g,nle"
)
PREDICATES: Final = (
    "eq lt le unord neq nlt nle ord eq_uq nge ngt false neq_oq ge gt true eq_os lt_oq le_oq "
    "unord_s neq_us nlt_uq nle_uq ord_s eq_us nge_uq ngt_uq false_os neq_os ge_oq gt_oq true_us"
)
# AVX's longer names for the first sixteen.
PREDICATES_IN_FULL: Final = (
    "eq_oq lt_os le_os unord_q neq_uq nlt_us nle_us ord_q eq_uq nge_us ngt_us false_oq neq_oq "
    "ge_os gt_os true_uq"
)
FUSED_ORDERS: Final = "132 213 231"
