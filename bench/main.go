// Command bench is the worker of attrib's suite over its own reader and converter.
package main

import (
	"bytes"
	"errors"
	"io"

	"github.com/attrib/attrib/callgrind"
	"github.com/attrib/attrib/internal/trace/annotate"
	"github.com/attrib/attrib/internal/trace/profiles"
	"github.com/attrib/attrib/worker/kit/attrib"
)

func main() {
	add("read.valgrind", read, contextFile)
	add("read.xdebug", read, xdebugFile)
	add("annotate.valgrind", sum, contextFile)
	add("annotate.xdebug", sum, xdebugFile)
	add("convert.valgrind", convert, contextFile)
	add("convert.xdebug", convert, xdebugFile)
	attrib.Main()
}

// add registers a job whose result is the total of the file's first event.
func add(id string, job func(io.Reader) (int64, error), write func() []byte) {
	attrib.Add(id, func() attrib.Case {
		file := write()
		var total int64
		return attrib.Case{
			Call: func() {
				var err error
				if total, err = job(bytes.NewReader(file)); err != nil {
					panic(err)
				}
			},
			Result: func() any { return total },
		}
	})
}

func read(file io.Reader) (total int64, err error) {
	r := callgrind.NewReader(file)
	var rec callgrind.Record
	for err = r.Read(&rec); err == nil; err = r.Read(&rec) {
		if rec.Callee == nil {
			total += rec.Costs[0]
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return total, err
}

func sum(file io.Reader) (int64, error) {
	in, err := profiles.Open("-", file)
	if err != nil {
		return 0, err
	}
	costs, err := annotate.Read(in)
	if err != nil {
		return 0, err
	}
	return costs.Totals[0], nil
}

func convert(file io.Reader) (int64, error) {
	done, err := profiles.Convert(io.Discard, []string{"-"}, file)
	if err != nil {
		return 0, err
	}
	return done.Totals[0], nil
}
