# spin(k) takes 2k+2 instructions, copy(k) 2k+3, and add(k) 2k+3+EXTRA.
	.set EXTRA, 0
	.macro function name
	.globl \name
	.type \name, @function
\name:
	.endm
	.text
	function spin
	mov %edi, %ecx
1:	dec %ecx
	jnz 1b
	ret
	.size spin, .-spin
	function add
	.rept EXTRA; nop; .endr
	jmp spin
	.size add, .-add
	function copy
	jmp spin
	.size copy, .-copy
# loop(n, f, k) calls f(k) n times, and adds 4 instructions to each call.
	function loop
	mov %rdi, %r8
1:	mov %edx, %edi
	call *%rsi
	dec %r8
	jnz 1b
	ret
	.size loop, .-loop
	.data
	.globl extra
extra:	.long EXTRA
	.section .note.GNU-stack, "", @progbits
