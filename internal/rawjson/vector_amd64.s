#include "textflag.h"

DATA wanted<>+0(SB)/1, $0x22 // a quote
DATA wanted<>+1(SB)/1, $0x5c // a backslash
DATA wanted<>+2(SB)/1, $0x1f // the last control character
GLOBL wanted<>(SB), RODATA|NOPTR, $4

// func skipBlocks(data []byte, i int) int
TEXT ·skipBlocks(SB), NOSPLIT, $0-40
	MOVQ data_base+0(FP), SI
	MOVQ data_len+8(FP), DX
	MOVQ i+24(FP), AX
	SUBQ $32, DX                 // the start of the last whole block
	XORL R8, R8                  // carried
	VPBROADCASTB wanted<>+0(SB), Y0
	VPBROADCASTB wanted<>+1(SB), Y1
	VPBROADCASTB wanted<>+2(SB), Y2

block:
	CMPQ AX, DX
	JGT  rest
	VMOVDQU   (SI)(AX*1), Y3
	VPCMPEQB  Y3, Y0, Y4
	VPMOVMSKB Y4, BX             // quotes
	VPCMPEQB  Y3, Y1, Y4
	VPMOVMSKB Y4, CX             // backslashes
	VPMINUB   Y3, Y2, Y4
	VPCMPEQB  Y3, Y4, Y4
	VPMOVMSKB Y4, DI             // controls
	LEAQ (R8)(CX*2), CX          // escaped, with the next block's carry in bit 32
	XORL CX, BX
	ORL  DI, BX
	JNZ  found
	SHRQ $32, CX
	MOVQ CX, R8
	ADDQ $32, AX
	JMP  block

found:
	BSFL BX, BX
	ADDQ BX, AX
	BTL  BX, CX
	SETCS R8

rest:
	SUBQ R8, AX                  // Step back to an escape's backslash.
	VZEROUPPER
	MOVQ AX, ret+32(FP)
	RET
