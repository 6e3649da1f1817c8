package memory

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"

	"github.com/attrib/attrib/internal/host/proc"
)

// The layout of the ledger, as hook/hook.c has it.
const (
	headerSize   = 64
	segmentSize  = 64
	mostSegments = 1 << 20
	mostObjects  = 1024
	pathSize     = 1024
	siteSize     = 56 // without its frames
	siteBytes    = 1 << 28
	deepest      = 256

	pathsAt = headerSize + mostSegments*segmentSize
	sitesAt = pathsAt + mostObjects*pathSize
)

// What attrib wants of the hook beyond figures.
const (
	wantDepths = 1 << iota
	wantStacks
)

// What the hook says of itself.
const (
	hookLoaded = 1 << iota
	ownMalloc
	ledgerFull
)

var (
	errNotLoaded = errors.New("the program is linked statically, so its allocator cannot be watched")
	errOwnMalloc = errors.New("the program has a malloc of its own, which cannot be watched")
	errFull      = errors.New("the calls read the clock, or allocate from different stacks, too often to be recorded")
)

// A Mark is what began a segment.
type Mark uint32

// The marks.
const (
	NoMark    Mark = iota // a command or a forked process began
	ClockMark             // the clock was read
	CutMark               // getppid was called
	BeginMark             // attrib_timed(1) was called
	EndMark               // attrib_timed(0) was called
	StartMark             // a program began
)

// A Segment is a part of a process's life, from one mark to the next, with
// what all its threads allocated meanwhile.
type Segment struct {
	Process, Thread uint32 // that made the mark
	Mark            Mark
	Depth           int // of the stack at the mark, where that was asked for

	index int
	tally tally
}

// A tally is what happened to the heap over some time.
type tally struct {
	allocs, bytes int64
	// These are the bytes live at the end, at most and at least, above those at the start.
	net, high, low int64
	maps           int64 // direct mappings of memory
}

// then returns the tally of t followed by u.
func (t tally) then(u tally) tally {
	return tally{
		allocs: t.allocs + u.allocs, bytes: t.bytes + u.bytes, maps: t.maps + u.maps,
		net: t.net + u.net, high: max(t.high, t.net+u.high), low: min(t.low, t.net+u.low),
	}
}

// A ledger is the file in which the hook writes.
type ledger struct {
	file   *os.File
	epoch  uint32 // the number of the command
	buffer [headerSize + 15*segmentSize]byte
}

func newLedger() (*ledger, error) {
	dir, err := proc.Scratch()
	if err != nil {
		return nil, err
	}
	file, err := os.Create(filepath.Join(dir, "ledger"))
	if err != nil {
		return nil, err
	}
	l := &ledger{file: file}
	// The file is sparse: only the pages that are written take room.
	if err := file.Truncate(sitesAt + siteBytes); err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

func (l *ledger) close() {
	_ = l.file.Close()
	_ = os.RemoveAll(filepath.Dir(l.file.Name()))
}

var native = binary.NativeEndian

// turn forgets the segments so far, before a command.
func (l *ledger) turn(want uint32) error {
	l.epoch++
	header := native.AppendUint64(l.buffer[:0], uint64(l.epoch)<<32)
	_, err := l.file.WriteAt(native.AppendUint32(header, want), 0)
	return err
}

// segments returns those since the last turn, or why they cannot be believed.
func (l *ledger) segments() ([]Segment, error) {
	data := l.buffer[:]
	if _, err := l.file.ReadAt(data, 0); err != nil {
		return nil, err
	}
	count := int(uint32(native.Uint64(data)))
	switch state := native.Uint32(data[12:]); {
	case state&hookLoaded == 0:
		return nil, errNotLoaded
	case state&ownMalloc != 0:
		return nil, errOwnMalloc
	case state&ledgerFull != 0 || count > mostSegments:
		return nil, errFull
	}
	if size := headerSize + count*segmentSize; size > len(data) {
		data = make([]byte, size)
		if _, err := l.file.ReadAt(data, 0); err != nil {
			return nil, err
		}
	}
	segments := make([]Segment, count)
	for i := range segments {
		b := data[headerSize+i*segmentSize:]
		segments[i] = Segment{
			Process: native.Uint32(b), Thread: native.Uint32(b[4:]), Mark: Mark(native.Uint32(b[8:])), Depth: int(native.Uint32(b[12:])),
			index: i,
			tally: tally{allocs: signed(b[16:]), bytes: signed(b[24:]), net: signed(b[32:]), high: signed(b[40:]), low: signed(b[48:]), maps: signed(b[56:])},
		}
	}
	return segments, nil
}

func signed(b []byte) int64 { return int64(native.Uint64(b)) }

// A stack is frames of eight bytes, the innermost first, as the hook writes them.
type stack string

// A site is what one stack allocated in one segment.
type site struct {
	epoch   uint32
	segment int
	stack   stack

	allocs, bytes, live int64
	atPeak, stamp       int64
}

// liveAt returns the site's bytes that were live when its segment reached its high.
func (s site) liveAt(high int64) int64 {
	if s.stamp == high {
		return s.atPeak
	}
	return s.live
}

// sites returns those that begin at an offset or later, and the offset of the next.
func (l *ledger) sites(from int) (sites []site, next int, err error) {
	if _, err := l.file.ReadAt(l.buffer[:headerSize], 0); err != nil {
		return nil, 0, err
	}
	next = min(int(native.Uint32(l.buffer[20:])), siteBytes)
	data := make([]byte, max(0, next-from))
	if _, err := l.file.ReadAt(data, int64(sitesAt+from)); err != nil {
		return nil, 0, err
	}
	return parseSites(data), next, nil
}

func parseSites(data []byte) (sites []site) {
	for len(data) >= siteSize {
		depth := native.Uint32(data[8:])
		end := siteSize + 8*int(depth)
		if depth > deepest || end > len(data) {
			break
		}
		sites = append(sites, site{
			epoch: native.Uint32(data), segment: int(native.Uint32(data[4:])), stack: stack(data[siteSize:end]),
			allocs: signed(data[16:]), bytes: signed(data[24:]), live: signed(data[32:]), atPeak: signed(data[40:]), stamp: signed(data[48:]),
		})
		data = data[end:]
	}
	return sites
}

// objects returns the paths of the files that frames refer to.
func (l *ledger) objects() ([]string, error) {
	if _, err := l.file.ReadAt(l.buffer[:headerSize], 0); err != nil {
		return nil, err
	}
	paths := make([]string, min(native.Uint32(l.buffer[16:]), mostObjects))
	data := make([]byte, len(paths)*pathSize)
	if _, err := l.file.ReadAt(data, pathsAt); err != nil {
		return nil, err
	}
	for i := range paths {
		path, _, _ := bytes.Cut(data[i*pathSize:(i+1)*pathSize], []byte{0})
		paths[i] = string(path)
	}
	return paths, nil
}
