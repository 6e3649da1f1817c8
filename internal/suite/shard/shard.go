// Package shard splits a run's cases among machines.
package shard

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Shard is part I of N, from 1. The zero Shard is the whole. A *Shard is a flag's value.
type Shard struct{ I, N int }

// Set reads "I/N".
func (s *Shard) Set(text string) error {
	index, of, _ := strings.Cut(text, "/")
	i, errI := strconv.Atoi(strings.TrimSpace(index))
	n, errN := strconv.Atoi(strings.TrimSpace(of))
	if errI != nil || errN != nil || i < 1 || i > n {
		return fmt.Errorf("a shard is I/N with I from 1 to N, such as 2/4, not %q", text)
	}
	*s = Shard{i, n}
	return nil
}

// Type names the flag's value in help.
func (s Shard) Type() string { return "I/N" }

// String is "I/N", or "" for the whole.
func (s Shard) String() string {
	if s.N == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.I, s.N)
}

// Has reports whether the shard holds the case of this id. The answer depends
// on nothing else, so adding a case moves no other. For a group's variants,
// which must stay together, pass the group's name.
func (s Shard) Has(id string) bool {
	sum := sha256.Sum256([]byte(id))
	return s.N == 0 || binary.BigEndian.Uint64(sum[:])%uint64(s.N) == uint64(s.I-1)
}

// Selection identifies the ids of all shards together, in any order, so that
// shards of different runs are not merged.
func Selection(ids []string) string {
	sum := sha256.Sum256([]byte(strings.Join(slices.Compact(slices.Sorted(slices.Values(ids))), "\n")))
	return fmt.Sprintf("%x", sum[:8])
}
