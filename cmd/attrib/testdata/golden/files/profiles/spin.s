# A whole program of 1 + 2×1000 + 3 instructions.
	.globl _start
	.type _start, @function
_start:	mov $1000, %ecx
1:	dec %ecx
	jnz 1b
	mov $60, %eax
	xor %edi, %edi
	syscall
	.size _start, .-_start
# Valgrind reads the symbols only of a program that has data.
	.data
	.long 0
	.section .note.GNU-stack, "", @progbits
