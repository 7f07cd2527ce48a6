//go:build !race

#include "textflag.h"

// A string move's stores are ordered before any later store, so a flag that follows publishes them.
//
// func moveString(dst, src *byte, n int)
TEXT ·moveString(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX
	REP; MOVSB
	RET
