// Package empty has no benchmarks but the one that its worker adds.
package empty
