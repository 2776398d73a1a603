"""AVX-512's instructions, as text that evex.py reads when one of them is first needed.

The notation is that of rows.py, with these differences. A heading begins with a key of ENDINGS,
and a name stands for one mnemonic with each of those endings. A form has an EVEX prefix unless
it says VEX.

    x y k           xmm, ymm and mask registers; with m, or memory
    v h             a vector of each length in turn, and one of half that but at least an xmm
    iv ih           memory with such a vector as its index; the instruction needs a mask
    128 256 512     only these lengths
    n1 ... n32      the bytes of the operand in memory, which scale a short displacement
    n/2 n/4 n/8     the same, as a part of the vector; without either, it is the whole vector
    lane            the same, as 4 bytes, or 8 with W
    bcst            such a lane may be broadcast
    er sae          at full length, takes a rounding mode or {sae}
    nomask          takes no mask
"""

from typing import Final

# Each ending, and what it adds to the encoding.
ENDINGS: Final = {
    "-": "=",
    "p": "ps= pd=66.W",
    "s": "ss=f3 sd=f2.W",
    "P": "ps=66 pd=66.W",
    "S": "ss=66 sd=66.W",
    "dq": "d=66 q=66.W",
    "bw": "b=66 w=66.W",
    "k": "w= b=66 q=W d=66.W",
}

ROWS: Final = """
p  vm,v! 0f $1 | v,m! 0f $1 +1
    vmova=28 vmovu=10
-  vm,v! $1 0f 6f | v,m! $1 0f 7f
    vmovdqa32=66 vmovdqa64=66.W vmovdqu32=f3 vmovdqu64=f3.W vmovdqu8=f2 vmovdqu16=f2.W
s  m,x! 0f 10 lane | x,m! 0f 11 lane | =x,^x,x! 0f 10
    vmov
-  rm32,x! 66 0f 6e lane nomask | x,rm32! 66 0f 7e lane nomask
    vmovd
-  rm64,x! 66 0f 6e W lane nomask only64 | x,rm64! 66 0f 7e W lane nomask only64
|  xm,x! f3 0f 7e W lane nomask | x,m! 66 0f d6 W lane nomask
    vmovq
p  m,^x,x! 0f $1 n8 nomask | x,m! 0f $1 +1 n8 nomask
    vmovl=12 vmovh=16
-  =x,^x,x! 0f $1 nomask
    vmovhlps=12 vmovlhps=16
-  v,m! $1 nomask
    vmovntps=0f.2b vmovntpd=66.0f.2b.W vmovntdq=66.0f.e7
-  m,v! 66 0f 38 2a nomask
    vmovntdqa
-  xm,x! f2 0f 12 W n8 | vm,v! f2 0f 12 W 256 512
    vmovddup
-  vm,v! $1
    vmovsldup=f3.0f.12 vmovshdup=f3.0f.16 vpabsb=66.0f.38.1c vpabsw=66.0f.38.1d
    vpopcntb=66.0f.38.54 vpopcntw=66.0f.38.54.W
p  vm,^v,v! 0f $1 bcst
    vadd=58.er vmul=59.er vsub=5c.er vdiv=5e.er vmin=5d.sae vmax=5f.sae vand=54 vandn=55 vor=56
    vxor=57 vunpckl=14 vunpckh=15
s  xm,^x,x! 0f $1 lane
    vadd=58.er vmul=59.er vsub=5c.er vdiv=5e.er vmin=5d.sae vmax=5f.sae vsqrt=51.er
p  vm,v! 0f 51 bcst er
    vsqrt
P  vm,v! 0f 38 $1 bcst
    vgetexp=42.sae vrcp14=4c vrsqrt14=4e
P  vm,v! 0f 38 $1 bcst sae 512
    vexp2=c8 vrcp28=ca vrsqrt28=cc
S  xm,^x,x! 0f 38 $1 lane
    vgetexp=43.sae vrcp14=4d vrsqrt14=4f vscalef=2d.er vrcp28=cb.sae vrsqrt28=cd.sae
P  vm,^v,v! 0f 38 $1 bcst
    vscalef=2c.er vblendm=65
P  vm,^v,v& 0f 38 $1 bcst
    vpermi2=77 vpermt2=7f
P  vm,^v,v& 0f 38 $1 $2 bcst er
    vfmaddsubNN=96 vfmsubaddNN=97 vfmaddNN=98 vfmsubNN=9a vfnmaddNN=9c vfnmsubNN=9e
S  xm,^x,x& 0f 38 $1 $2 lane er
    vfmaddNN=99 vfmsubNN=9b vfnmaddNN=9d vfnmsubNN=9f
P  i8,vm,v! 0f 3a $1 bcst sae
    vgetmant=26 vreduce=56
-  i8,vm,v! 66 0f 3a $1 bcst sae
    vrndscaleps=08 vrndscalepd=09.W
-  i8,xm,^x,x! 66 0f 3a $1 lane sae
    vrndscaless=0a vrndscalesd=0b.W
P  i8,vm,^v,v! 0f 3a $1 bcst sae
    vrange=50 vfixupimm=54
S  i8,xm,^x,x! 0f 3a $1 lane sae
    vgetmant=27 vreduce=57 vrange=51 vfixupimm=55
P  i8,vm,k! 0f 3a 66 bcst
    vfpclass
-  i8,vm,k! 66 0f 3a 66 $1 bcst
    vfpclasspsx=128 vfpclasspsy=256 vfpclasspsz=512 vfpclasspdx=W.128 vfpclasspdy=W.256
    vfpclasspdz=W.512
S  i8,xm,k! 0f 3a 67 lane
    vfpclass
p  i8,vm,^v,k! 0f c2 bcst sae
    vcmp
p  vm,^v,k! 0f c2 $1 bcst sae
    vcmpQQ
s  i8,xm,^x,k! 0f c2 lane sae
    vcmp
s  xm,^x,k! 0f c2 $1 lane sae
    vcmpQQ
-  xm,x $1 lane sae nomask
    vucomiss=0f.2e vucomisd=66.0f.2e.W vcomiss=0f.2f vcomisd=66.0f.2f.W
p  i8,vm,^v,v! 0f c6 bcst
    vshuf

-  vm,v! $1 bcst
    vcvtdq2ps=0f.5b.er vcvtudq2ps=f2.0f.7a.er vcvtps2dq=66.0f.5b.er vcvttps2dq=f3.0f.5b.sae
    vcvtps2udq=0f.79.er vcvttps2udq=0f.78.sae vcvtqq2pd=f3.0f.e6.W.er vcvtuqq2pd=f3.0f.7a.W.er
    vcvtpd2qq=66.0f.7b.W.er vcvtpd2uqq=66.0f.79.W.er vcvttpd2qq=66.0f.7a.W.sae
    vcvttpd2uqq=66.0f.78.W.sae vpabsd=66.0f.38.1e vpabsq=66.0f.38.1f.W
-  hm,v! $1 n/2 bcst
    vcvtdq2pd=f3.0f.e6 vcvtudq2pd=f3.0f.7a vcvtps2pd=0f.5a.sae vcvtps2qq=66.0f.7b.er
    vcvtps2uqq=66.0f.79.er vcvttps2qq=66.0f.7a.sae vcvttps2uqq=66.0f.78.sae
-  vm,h! $1 bcst
    vcvtpd2ps=66.0f.5a.W.er vcvtpd2psx=66.0f.5a.W.128 vcvtpd2psy=66.0f.5a.W.256
    vcvtpd2dq=f2.0f.e6.W.er vcvtpd2dqx=f2.0f.e6.W.128 vcvtpd2dqy=f2.0f.e6.W.256
    vcvttpd2dq=66.0f.e6.W.sae vcvttpd2dqx=66.0f.e6.W.128 vcvttpd2dqy=66.0f.e6.W.256
    vcvtpd2udq=0f.79.W.er vcvtpd2udqx=0f.79.W.128 vcvtpd2udqy=0f.79.W.256
    vcvttpd2udq=0f.78.W.sae vcvttpd2udqx=0f.78.W.128 vcvttpd2udqy=0f.78.W.256
    vcvtqq2ps=0f.5b.W.er vcvtqq2psx=0f.5b.W.128 vcvtqq2psy=0f.5b.W.256
    vcvtuqq2ps=f2.0f.7a.W.er vcvtuqq2psx=f2.0f.7a.W.128 vcvtuqq2psy=f2.0f.7a.W.256
    vcvtneps2bf16=f3.0f.38.72 vcvtneps2bf16x=f3.0f.38.72.128 vcvtneps2bf16y=f3.0f.38.72.256
-  hm,v! 66 0f 38 13 n/2 sae
    vcvtph2ps
-  i8,v,hm! 66 0f 3a 1d n/2 sae
    vcvtps2ph
-  xm,^x,x! $1 lane
    vcvtss2sd=f3.0f.5a.sae vcvtsd2ss=f2.0f.5a.W.er
-  xm,r32! $1 nomask | xm,r64! $1 W nomask only64
    vcvtss2si=f3.0f.2d.n4.er vcvtsd2si=f2.0f.2d.n8.er vcvttss2si=f3.0f.2c.n4.sae
    vcvttsd2si=f2.0f.2c.n8.sae vcvtss2usi=f3.0f.79.n4.er vcvtsd2usi=f2.0f.79.n8.er
    vcvttss2usi=f3.0f.78.n4.sae vcvttsd2usi=f2.0f.78.n8.sae
-  rm32,^x,x! $1 lane nomask
    vcvtsi2ss=f3.0f.2a.er vcvtsi2sd=f2.0f.2a vcvtusi2ss=f3.0f.7b.er vcvtusi2sd=f2.0f.7b
    vcvtsi2ssl=f3.0f.2a.er vcvtsi2sdl=f2.0f.2a vcvtusi2ssl=f3.0f.7b.er vcvtusi2sdl=f2.0f.7b
-  rm64,^x,x! $1 W lane er nomask only64
    vcvtsi2ss=f3.0f.2a vcvtsi2sd=f2.0f.2a vcvtusi2ss=f3.0f.7b vcvtusi2sd=f2.0f.7b
    vcvtsi2ssq=f3.0f.2a vcvtsi2sdq=f2.0f.2a vcvtusi2ssq=f3.0f.7b vcvtusi2sdq=f2.0f.7b
-  hm,v! 66 0f 38 $1 n/2
    vpmovsxbw=20 vpmovsxwd=23 vpmovsxdq=25 vpmovzxbw=30 vpmovzxwd=33 vpmovzxdq=35
-  xm,v! 66 0f 38 $1
    vpmovsxbd=21.n/4 vpmovsxbq=22.n/8 vpmovsxwq=24.n/4 vpmovzxbd=31.n/4 vpmovzxbq=32.n/8
    vpmovzxwq=34.n/4 vbroadcastss=18.n4 vbroadcastsd=19.W.n8.256.512 vpbroadcastb=78.n1
    vpbroadcastw=79.n2 vpbroadcastd=58.n4 vpbroadcastq=59.W.n8 vbroadcastf32x2=19.n8.256.512
    vbroadcasti32x2=59.n8
-  v,hm! f3 0f 38 $1 n/2
    vpmovuswb=10 vpmovusdw=13 vpmovusqd=15 vpmovswb=20 vpmovsdw=23 vpmovsqd=25 vpmovwb=30
    vpmovdw=33 vpmovqd=35
-  v,xm! f3 0f 38 $1
    vpmovusdb=11.n/4 vpmovusqb=12.n/8 vpmovusqw=14.n/4 vpmovsdb=21.n/4 vpmovsqb=22.n/8
    vpmovsqw=24.n/4 vpmovdb=31.n/4 vpmovqb=32.n/8 vpmovqw=34.n/4

-  vm,^v,v! 66 0f $1
    vpunpcklbw=60 vpunpcklwd=61 vpacksswb=63 vpackuswb=67 vpunpckhbw=68 vpunpckhwd=69 vpmullw=d5
    vpsubusb=d8 vpsubusw=d9 vpminub=da vpaddusb=dc vpaddusw=dd vpmaxub=de vpavgb=e0 vpavgw=e3
    vpmulhuw=e4 vpmulhw=e5 vpsubsb=e8 vpsubsw=e9 vpminsw=ea vpaddsb=ec vpaddsw=ed vpmaxsw=ee
    vpmaddwd=f5 vpsadbw=f6.nomask vpsubb=f8 vpsubw=f9 vpaddb=fc vpaddw=fd vpshufb=38.00
    vpmaddubsw=38.04 vpmulhrsw=38.0b vpminsb=38.38 vpminuw=38.3a vpmaxsb=38.3c vpmaxuw=38.3e
    vpsrlvw=38.10.W vpsravw=38.11.W vpsllvw=38.12.W vgf2p8mulb=38.cf vaesenc=38.dc.nomask
    vaesenclast=38.dd.nomask vaesdec=38.de.nomask vaesdeclast=38.df.nomask
    vpclmullqlqdq=3a.44.:00.nomask vpclmulhqlqdq=3a.44.:01.nomask
    vpclmullqhqdq=3a.44.:10.nomask vpclmulhqhqdq=3a.44.:11.nomask
-  vm,^v,v! 66 0f $1 bcst
    vpunpckldq=62 vpunpckhdq=6a vpackssdw=6b vpunpcklqdq=6c.W vpunpckhqdq=6d.W vpaddd=fe
    vpaddq=d4.W vpsubd=fa vpsubq=fb.W vpmuludq=f4.W vpmuldq=38.28.W vpackusdw=38.2b
    vpmultishiftqb=38.83.W
dq  vm,^v,v! 0f $1 bcst
    vpand=db vpandn=df vpor=eb vpxor=ef vpmins=38.39 vpminu=38.3b vpmaxs=38.3d vpmaxu=38.3f
    vpmull=38.40 vpsrlv=38.45 vpsrav=38.46 vpsllv=38.47 vprorv=38.14 vprolv=38.15 vpblendm=38.64
    vperm=38.36.256.512
P  vm,^v,v! 0f 38 16 bcst 256 512
    vperm
bw  vm,^v,v! 0f 38 $1
    vpblendm=66 vperm=8d
bw  vm,^v,v& 0f 38 $1
    vpermi2=75 vpermt2=7d
dq  vm,^v,v& 0f 38 $1 bcst
    vpermi2=76 vpermt2=7e vpshldv=71 vpshrdv=73
-  vm,^v,v& 66 0f 38 $1 W
    vpshldvw=70 vpshrdvw=72 vpmadd52luq=b4.bcst vpmadd52huq=b5.bcst
-  vm,^v,v& $1 bcst
    vdpbf16ps=f3.0f.38.52 vcvtne2ps2bf16=f2.0f.38.72
-  vm,^v,v& 66 0f 38 $1 bcst | vm,^v,v& VEX 66 0f 38 $1 128 256
    vpdpbusd=50 vpdpbusds=51 vpdpwssd=52 vpdpwssds=53
dq  vm,v! 0f 38 $1 bcst
    vplzcnt=44 vpconflict=c4 vpopcnt=55
-  i8,vm,^v! 66 0f $2 | xm,^v,v! 66 0f $1 n16
    vpsrlw=d1,71./2 vpsraw=e1,71./4 vpsllw=f1,71./6 vpsrld=d2,72./2.bcst vpsrad=e2,72./4.bcst
    vpslld=f2,72./6.bcst vpsrlq=d3.W,73./2.W.bcst vpsraq=e2.W,72./4.W.bcst vpsllq=f3.W,73./6.W.bcst
-  i8,vm,^v! 66 0f 73 $1 nomask
    vpsrldq=/3 vpslldq=/7
dq  i8,vm,^v! 0f 72 $1 bcst
    vpror=/0 vprol=/1
-  i8,vm,v! $1
    vpshufd=66.0f.70.bcst vpshufhw=f3.0f.70 vpshuflw=f2.0f.70 vpermq=66.0f.3a.00.W.bcst.256.512
    vpermpd=66.0f.3a.01.W.bcst.256.512
-  vm,^v,v! 66 0f 38 $1 bcst | i8,vm,v! 66 0f 3a $2 bcst
    vpermilps=0c,04 vpermilpd=0d.W,05.W
dq  i8,vm,^v,v! 0f 3a $1 bcst
    valign=03 vpternlog=25 vpshld=71 vpshrd=73
-  i8,vm,^v,v! 66 0f 3a $1
    vpalignr=0f vdbpsadbw=42 vpclmulqdq=44.nomask vgf2p8affineqb=ce.W.bcst vpshldw=70.W
    vgf2p8affineinvqb=cf.W.bcst vpshrdw=72.W
-  i8,vm,^v,v! 66 0f 3a $1 bcst 256 512
    vshuff32x4=23 vshuff64x2=23.W vshufi32x4=43 vshufi64x2=43.W

-  vm,^v,k! $1
    vpcmpeqb=66.0f.74 vpcmpeqw=66.0f.75 vpcmpgtb=66.0f.64 vpcmpgtw=66.0f.65 vptestmb=66.0f.38.26
    vptestmw=66.0f.38.26.W vptestnmb=f3.0f.38.26 vptestnmw=f3.0f.38.26.W vpshufbitqmb=66.0f.38.8f
-  vm,^v,k! $1 bcst
    vpcmpeqd=66.0f.76 vpcmpeqq=66.0f.38.29.W vpcmpgtd=66.0f.66 vpcmpgtq=66.0f.38.37.W
    vptestmd=66.0f.38.27 vptestmq=66.0f.38.27.W vptestnmd=f3.0f.38.27 vptestnmq=f3.0f.38.27.W
bw  i8,vm,^v,k! 0f 3a $1
    vpcmp=3f vpcmpu=3e
dq  i8,vm,^v,k! 0f 3a $1 bcst
    vpcmp=1f vpcmpu=1e
bw  vm,^v,k! 0f 3a 3e $1
    vpcmplt=+1.:01 vpcmple=+1.:02 vpcmpneq=+1.:04 vpcmpnlt=+1.:05 vpcmpnle=+1.:06
    vpcmpequ=:00 vpcmpltu=:01 vpcmpleu=:02 vpcmpnequ=:04 vpcmpnltu=:05 vpcmpnleu=:06
dq  vm,^v,k! 0f 3a 1e $1 bcst
    vpcmplt=+1.:01 vpcmple=+1.:02 vpcmpneq=+1.:04 vpcmpnlt=+1.:05 vpcmpnle=+1.:06
    vpcmpequ=:00 vpcmpltu=:01 vpcmpleu=:02 vpcmpnequ=:04 vpcmpnltu=:05 vpcmpnleu=:06
-  =k,v! f3 0f 38 $1 nomask
    vpmovm2b=28 vpmovm2w=28.W vpmovm2d=38 vpmovm2q=38.W vpbroadcastmb2q=2a.W vpbroadcastmw2d=3a
-  =v,k! f3 0f 38 $1 nomask
    vpmovb2m=29 vpmovw2m=29.W vpmovd2m=39 vpmovq2m=39.W

-  =r32,v! 66 0f 38 $1
    vpbroadcastb=7a vpbroadcastw=7b vpbroadcastd=7c
-  =r64,v! 66 0f 38 7c W only64
    vpbroadcastq
-  m,v! 66 0f 38 $1 n16 256 512
    vbroadcastf32x4=1a vbroadcastf64x2=1a.W vbroadcasti32x4=5a vbroadcasti64x2=5a.W
-  m,v! 66 0f 38 $1 n32 512
    vbroadcastf32x8=1b vbroadcastf64x4=1b.W vbroadcasti32x8=5b vbroadcasti64x4=5b.W
-  i8,v,xm! 66 0f 3a $1 n16 256 512
    vextractf32x4=19 vextractf64x2=19.W vextracti32x4=39 vextracti64x2=39.W
-  i8,v,ym! 66 0f 3a $1 n32 512
    vextractf32x8=1b vextractf64x4=1b.W vextracti32x8=3b vextracti64x4=3b.W
-  i8,xm,^v,v! 66 0f 3a $1 n16 256 512
    vinsertf32x4=18 vinsertf64x2=18.W vinserti32x4=38 vinserti64x2=38.W
-  i8,ym,^v,v! 66 0f 3a $1 n32 512
    vinsertf32x8=1a vinsertf64x4=1a.W vinserti32x8=3a vinserti64x4=3a.W
-  i8,xm,^x,x! 66 0f 3a 21 n4 nomask
    vinsertps
-  i8,=x,r32! 66 0f c5 nomask | i8,x,m! 66 0f 3a 15 n2 nomask
    vpextrw
-  i8,x,rm32! 66 0f 3a $1 nomask
    vpextrb=14.n1 vpextrd=16.n4 vextractps=17.n4
-  i8,x,rm64! 66 0f 3a 16 W n8 nomask only64
    vpextrq
-  i8,rm32,^x,x! 66 0f $1 nomask
    vpinsrb=3a.20.n1 vpinsrw=c4.n2 vpinsrd=3a.22.n4
-  i8,rm64,^x,x! 66 0f 3a 22 W n8 nomask only64
    vpinsrq
-  vm,v! 66 0f 38 $1
    vexpandps=88.n4 vexpandpd=88.W.n8 vpexpandd=89.n4 vpexpandq=89.W.n8 vpexpandb=62.n1
    vpexpandw=62.W.n2
-  v,vm! 66 0f 38 $1
    vcompressps=8a.n4 vcompresspd=8a.W.n8 vpcompressd=8b.n4 vpcompressq=8b.W.n8
    vpcompressb=63.n1 vpcompressw=63.W.n2
-  iv,v& 66 0f 38 $1 lane
    vpgatherdd=90 vgatherdps=92 vpgatherqq=91.W vgatherqpd=93.W
-  ih,v& 66 0f 38 $1 W lane
    vpgatherdq=90 vgatherdpd=92
-  iv,h& 66 0f 38 $1 lane
    vpgatherqd=91 vgatherqps=93
-  v,iv! 66 0f 38 $1 lane
    vpscatterdd=a0 vscatterdps=a2 vpscatterqq=a1.W vscatterqpd=a3.W
-  v,ih! 66 0f 38 $1 W lane
    vpscatterdq=a0 vscatterdpd=a2
-  h,iv! 66 0f 38 $1 lane
    vpscatterqd=a1 vscatterqps=a3

k  =k,^k,k! VEX L 0f $1
    kand=41 kandn=42 kor=45 kxnor=46 kxor=47 kadd=4a
-  =k,^k,k! VEX L $1
    kunpckbw=66.0f.4b kunpckwd=0f.4b kunpckdq=0f.4b.W
k  =k,k! VEX 0f $1
    knot=44 kortest=98 ktest=99
k  km,k! VEX 0f 90 | k,m! VEX 0f 91
    kmov
-  =r32,k! VEX $1 92 | =k,r32! VEX $1 93
    kmovw=0f kmovb=66.0f kmovd=f2.0f
-  =r64,k! VEX f2 0f 92 W only64 | =k,r64! VEX f2 0f 93 W only64
    kmovq
bw  i8,=k,k! VEX 0f 3a $1
    kshiftr=30 kshiftl=32
dq  i8,=k,k! VEX 0f 3a $1
    kshiftr=31 kshiftl=33
"""
