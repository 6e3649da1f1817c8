// Package benchworker serves the worker protocol from inside a test binary, so
// that its benchmarks can be measured as they are.
//
// attrib does not link it. Package gobench embeds these sources and lays them
// beside the user's package, so they keep to Go 1.21 and to the standard
// library, without assembly.
package benchworker
