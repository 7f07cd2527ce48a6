#include "textflag.h"

// func prefetchForWrite(address unsafe.Pointer, size uint32)
TEXT ·prefetchForWrite(SB), NOSPLIT, $0-12
	MOVQ address+0(FP), AX
	MOVL size+8(FP), CX

line:
	BYTE $0x0f; BYTE $0x0d; BYTE $0x08 // PREFETCHW (AX), which the assembler does not know
	ADDQ $64, AX
	SUBQ $64, CX
	JG   line
	RET
