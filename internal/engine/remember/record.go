package remember

import (
	"bytes"
	"compress/gzip"
	"encoding/gob"
	"encoding/json"
	"io"
	"slices"

	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/trace/calltree"
)

// A record is a gzipped stream of two gobs: the reads, and a list of kept counts. The reads
// come first, so that a record that does not apply is put down before its trees are decoded.

// A kept is one count of a record.
type kept struct {
	Place int // in its batch
	// Count is JSON, since gob would turn a pointer to zero into nil.
	Count []byte
	Tree  *calltree.Tree
	// Paths gives the portable form of each path in Tree that differs from run to run.
	Paths map[string]string
}

// encode returns a record, and a name that it shares with any other of the same reads.
func encode(reads []build.Read, counts map[int]count.Count, program *build.Program) (name string, data []byte) {
	var list []kept
	for place, c := range counts {
		k := kept{Place: place, Tree: c.Tree, Paths: map[string]string{}}
		seen := map[string]bool{}
		eachPath(c.Tree, func(path *string) { seen[*path] = true })
		for path := range seen {
			if portable := program.Portable(path); portable != path {
				k.Paths[path] = portable
			}
		}
		c.Tree = nil
		c.Notes, c.Warnings = mapped(c.Notes, program.Portable), mapped(c.Warnings, program.Portable)
		k.Count, _ = json.Marshal(c)
		list = append(list, k)
	}
	var buffer bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&buffer, gzip.BestSpeed)
	out := gob.NewEncoder(zipped)
	// A record that lacks a part is refused when it is read.
	_ = out.Encode(reads)
	_ = out.Encode(list)
	_ = zipped.Close()

	var states []string
	for _, read := range reads {
		states = append(states, read.Path, read.State)
	}
	return cache.Key(states...), buffer.Bytes()
}

// decode returns the counts of a record, if it is whole and the program would read what it names.
func decode(data []byte, program *build.Program) (counts map[int]count.Count, ok bool) {
	zipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, false
	}
	in := gob.NewDecoder(zipped)
	var reads []build.Read
	var list []kept
	if in.Decode(&reads) != nil || !program.WouldRead(reads) || in.Decode(&list) != nil {
		return nil, false
	}
	// The checksum is tested at the end of the stream.
	if _, err := io.Copy(io.Discard, zipped); err != nil {
		return nil, false
	}
	counts = map[int]count.Count{}
	for _, k := range list {
		var c count.Count
		if json.Unmarshal(k.Count, &c) != nil || k.Tree == nil {
			return nil, false
		}
		for path, portable := range k.Paths {
			k.Paths[path] = program.Local(portable)
		}
		eachPath(k.Tree, func(path *string) {
			if local, moves := k.Paths[*path]; moves {
				*path = local
			}
		})
		c.Tree, c.Remembered = k.Tree, true
		c.Notes, c.Warnings = mapped(c.Notes, program.Local), mapped(c.Warnings, program.Local)
		counts[k.Place] = c
	}
	return counts, program.Adopt(reads) == nil
}

// eachPath visits every path of a file in a tree.
func eachPath(tree *calltree.Tree, visit func(*string)) {
	for _, context := range tree.Contexts {
		visit(&context.Object)
		visit(&context.File)
		for i := range context.Self {
			visit(&context.Self[i].File)
		}
		for i := range context.Calls {
			call := &context.Calls[i]
			visit(&call.File)
			visit(&call.CalleeFile)
			visit(&call.CalleeObject)
		}
	}
}

func mapped(texts []string, change func(string) string) []string {
	texts = slices.Clone(texts)
	for i := range texts {
		texts[i] = change(texts[i])
	}
	return texts
}
