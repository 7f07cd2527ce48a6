//go:build linux && !go1.27 && !race && !noresident

#include "go_asm.h"
#include "textflag.h"
#include "funcdata.h"

// What this file knows of the runtime, from runtime2.go, asm_amd64.s and cmd/compile/abi-internal.md:
//
//   - These offsets.
//   - The current g is in thread-local storage. Where that is nil, signals and cgo treat the thread
//     as one that Go has never seen.
//   - The runtime does its own work, and calls C, on the thread's stack below g0.sched.sp.
//   - A goroutine's stack does not move during a system call.
//   - A func value is called with itself in DX, g in R14 and zero in X15. Its first argument and
//     result are in AX, and it may spill the argument to the bottom of the caller's frame.
#define g_stack_lo 0
#define g_stack_hi 8
#define g_m        48
#define g_sched_sp 56
#define m_g0       0

#define STATE(field) ·resident+field(SB)

// SAVE_HOST stores the registers that C expects back, and in the seventh word the g to put back.
// Its users store BP themselves, where go vet can see it.
#define SAVE_HOST(previous) \
	ADJSP $56;               \
	MOVQ BX, 0(SP);          \
	MOVQ R12, 16(SP);        \
	MOVQ R13, 24(SP);        \
	MOVQ R14, 32(SP);        \
	MOVQ R15, 40(SP);        \
	MOVQ previous, 48(SP);   \
	MOVQ SP, STATE(state_hostSP)

#define CALL_GO(function) \
	MOVQ function, DX; \
	MOVQ (DX), CX;     \
	CALL CX

// func Entries() (start, enter uintptr)
TEXT ·Entries(SB), NOSPLIT, $0-16
	LEAQ start<>(SB), AX
	MOVQ AX, start+0(FP)
	LEAQ enter<>(SB), AX
	MOVQ AX, enter+8(FP)
	RET

// start's call does not return. leave returns for it, and abandons cgo's frames on the C stack.
TEXT start<>(SB), NOSPLIT|NOFRAME, $0
	SAVE_HOST($0)
	MOVQ BP, 8(SP)
	CALL DI
	UNDEF

// enter and leave reach serve by jumps. Calls and returns then stay paired, as the processor predicts them.
TEXT enter<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ 0(FS), AX
	CMPQ AX, STATE(state_owner)
	JNE  fallback

	// A coroutine may have a stack of its own, about which only cgo can tell the runtime.
	MOVQ STATE(state_g0), R8
	CMPQ SP, g_stack_lo(R8)
	JLS  fallback
	CMPQ SP, g_stack_hi(R8)
	JHI  fallback

	MOVQ  $0, STATE(state_owner)
	MOVQ  TLS, CX
	MOVQ  0(CX)(TLS*1), AX
	SAVE_HOST(AX)
	MOVQ  BP, 8(SP)
	MOVQ  SP, g_sched_sp(R8)
	MOVQ  STATE(state_g), R14
	MOVQ  R14, 0(CX)(TLS*1)
	MOVQ  STATE(state_sp), SP
	MOVQ  STATE(state_bp), BP
	XORPS X15, X15
	MOVQ  STATE(state_resume), AX
	JMP   AX

fallback:
	MOVQ STATE(state_fallback), AX
	JMP  AX

// leave returns AX to C.
TEXT leave<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ SP, STATE(state_sp)
	MOVQ BP, STATE(state_bp)
	MOVQ STATE(state_hostSP), SP
	MOVQ 48(SP), DX
	MOVQ TLS, CX
	MOVQ DX, 0(CX)(TLS*1)
	MOVQ 0(FS), DX
	MOVQ DX, STATE(state_owner)
	MOVQ 0(SP), BX
	MOVQ 8(SP), BP
	MOVQ 16(SP), R12
	MOVQ 24(SP), R13
	MOVQ 32(SP), R14
	MOVQ 40(SP), R15
	ADDQ $56, SP
	RET

// markAndLeave keeps its return address for enter.
TEXT markAndLeave<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ 0(SP), AX
	MOVQ AX, STATE(state_resume)
	ADDQ $8, SP
	JMP  leave<>(SB)

// func serve()
//
// It never writes SP itself, or the collector could not walk past its frame.
TEXT ·serve(SB), 0, $16-0
	NO_LOCAL_POINTERS
	MOVQ  TLS, CX
	MOVQ  0(CX)(TLS*1), R14
	MOVQ  R14, STATE(state_g)
	MOVQ  g_m(R14), AX
	MOVQ  m_g0(AX), AX
	MOVQ  AX, STATE(state_g0)
	XORPS X15, X15
	CALL_GO(STATE(state_entersyscall))
	CALL  markAndLeave<>(SB)

	MOVQ DI, 8(SP)
	CALL_GO(STATE(state_exitsyscall))
	MOVQ 8(SP), AX
	MOVQ (AX), BX
	MOVQ STATE(state_functions), CX
	CALL_GO((CX)(BX*8))
	MOVQ AX, 8(SP)
	CALL_GO(STATE(state_entersyscall))
	MOVQ 8(SP), AX
	JMP  leave<>(SB)
