#include "go_asm.h"
#include "textflag.h"

// Bytes outside the masks are neither read nor written, and cannot fault. Nor can the prefetch,
// which hides the wait for packed bytes that another CPU has just written.

// func shuffle(dst, src *side, from *[64]byte, steps int)
TEXT ·shuffle(SB), NOSPLIT, $0-32
	MOVQ      dst+0(FP), AX
	MOVQ      side_start(AX), DI
	MOVQ      side_step(AX), R8
	KMOVQ     side_mask(AX), K1
	MOVQ      src+8(FP), AX
	MOVQ      side_start(AX), SI
	MOVQ      side_step(AX), R9
	KMOVQ     side_mask(AX), K2
	MOVQ      from+16(FP), AX
	VMOVDQU64 (AX), Z1
	MOVQ      steps+24(FP), CX
	PCALIGN   $64

step:
	PREFETCHT0 2048(SI)
	VMOVDQU8.Z (SI), K2, Z0
	VPERMB     Z0, Z1, Z0
	VMOVDQU8   Z0, K1, (DI)
	ADDQ       R9, SI
	ADDQ       R8, DI
	DECQ       CX
	JNZ        step
	VZEROUPPER
	RET
