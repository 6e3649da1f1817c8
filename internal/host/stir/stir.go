// Package stir holds C code that puts glibc's allocator into a chosen state,
// whatever a program has allocated before. It is preloaded, or linked into a static program.
package stir

import _ "embed"

// Variable holds the number of the state, from 1. Without it, the code does nothing.
const Variable = "ATTRIB_HEAP"

// Source is the C code.
//
//go:embed c/stir.c
var Source string
