package main

import (
	"bytes"
	"errors"
	"testing"
)

func TestJobsAgree(t *testing.T) {
	for _, file := range [][]byte{contextFile(), xdebugFile()} {
		fromRead, errRead := read(bytes.NewReader(file))
		fromSum, errSum := sum(bytes.NewReader(file))
		fromConvert, errConvert := convert(bytes.NewReader(file))
		if err := errors.Join(errRead, errSum, errConvert); err != nil || fromRead == 0 || fromSum != fromRead || fromConvert != fromRead {
			t.Errorf("totals %d, %d and %d: %v", fromRead, fromSum, fromConvert, err)
		}
	}
}
