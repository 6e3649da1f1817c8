#include "textflag.h"

// Valgrind reads a request and five arguments from the block at R4, and knows
// it by these exact words: ror x12 by 3, 13, 51 and 61, then orr x10, x10, x10.
TEXT ·request(SB), NOSPLIT, $48-8
	MOVD code+0(FP), R4
	MOVD R4, 8(RSP)
	ADD  $8, RSP, R4
	WORD $0x93cc0d8c
	WORD $0x93cc358c
	WORD $0x93cccd8c
	WORD $0x93ccf58c
	WORD $0xaa0a014a
	RET
