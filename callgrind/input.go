package callgrind

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxLine    = 64 << 20
	maxEvents  = 1024
	maxCallers = 10_000 // in one name
	// Real files shrink to between a fifth and a fiftieth. A limit on the
	// ratio refuses a bomb at once, and still lets a file be of any size.
	freeUnpacked = 128 << 20
	maxRatio     = 250
)

var errLongLine = fmt.Errorf("the line is longer than %d MiB, which is the limit", maxLine>>20)

var errUnpacked = fmt.Errorf("it unpacks to more than %d MiB plus %d times its size, which is the limit; if it is genuine, gunzip it first", freeUnpacked>>20, maxRatio)

// lines returns a scanner of the text in r, unpacked if need be.
func lines(r io.Reader) (*scanner, error) {
	buffered := bufio.NewReader(r)
	r = buffered
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		packed := &counter{r: buffered}
		z, err := gzip.NewReader(packed)
		if err != nil {
			return nil, err
		}
		r = &unpacker{counter{r: z}, packed}
	}
	return &scanner{r: transform.NewReader(r, unicode.BOMOverride(transform.Nop))}, nil
}

// A scanner splits text into lines. A typical line has fifteen bytes, and
// bufio.Scanner takes as long to find it as the Reader does to parse it.
type scanner struct {
	r      io.Reader
	buffer []byte
	whole  []byte // lines that end in a newline
	rest   []byte // the start of the line after them
	err    error
}

// next returns a line without its newline. After the last, err says why there is no more.
func (s *scanner) next() (line []byte, ok bool) {
	if len(s.whole) == 0 && !s.fill() {
		return nil, false
	}
	end := bytes.IndexByte(s.whole, '\n')
	line, s.whole = s.whole[:end], s.whole[end+1:]
	return line, true
}

func (s *scanner) fill() bool {
	s.buffer, s.rest = append(s.buffer[:0], s.rest...), nil
	for s.err == nil {
		old := len(s.buffer)
		if old >= maxLine {
			s.err = errLongLine
			break
		}
		// The buffer starts small, since most dumps are.
		s.buffer = slices.Grow(s.buffer, max(4096, min(old, maxLine-old)))
		var n int
		n, s.err = s.r.Read(s.buffer[old:cap(s.buffer)])
		s.buffer = s.buffer[:old+n]
		if last := bytes.LastIndexByte(s.buffer[old:], '\n'); last >= 0 {
			s.whole, s.rest = s.buffer[:old+last+1], s.buffer[old+last+1:]
			return true
		}
	}
	if !errors.Is(s.err, io.EOF) || len(s.buffer) == 0 {
		return false
	}
	s.whole = append(s.buffer, '\n')
	return true
}

type counter struct {
	r io.Reader
	n int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.n += int64(n)
	return n, err
}

type unpacker struct {
	counter
	packed *counter
}

func (u *unpacker) Read(p []byte) (int, error) {
	if u.n > freeUnpacked+maxRatio*u.packed.n {
		return 0, errUnpacked
	}
	return u.counter.Read(p)
}
