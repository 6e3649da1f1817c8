#include "textflag.h"

// Valgrind reads a request and five arguments from the block at AX. Rotations
// that add up to 128 bits, then an exchange of BX with itself, announce it.
TEXT ·request(SB), NOSPLIT, $48-8
	MOVQ  code+0(FP), AX
	MOVQ  AX, 0(SP)
	MOVQ  SP, AX
	ROLQ  $3, DI
	ROLQ  $13, DI
	ROLQ  $61, DI
	ROLQ  $51, DI
	XCHGQ BX, BX
	RET
