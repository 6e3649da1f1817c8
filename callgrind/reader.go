package callgrind

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
)

// A Reader reads the records of one file.
type Reader struct {
	// Addresses, if it is set before the first Read, says for which objects
	// records need an Address. In the others it is 0, and neighbouring self
	// costs of one source line may come as one record, which is much faster.
	// It is called whenever the records pass to another object.
	Addresses func(object string) bool

	source  io.Reader
	scanner *scanner
	line    int
	err     error

	header
	files, names, objects table
	functions             map[Function]*Function

	function              *Function
	object, ownFile, file string
	fileIsFresh           bool // no cost line has followed the last fi= or fe=
	callee                *name
	calleeFile, calleeOb  *name
	awaited               string // "calls=" or "jump=", when the next position line belongs to it
	calls                 int64
	base                  [maxPositions]uint64
	headroom              int64     // what self costs may yet add up to, over all events and whatever their signs
	plain                 bool      // a cost line now would be a self cost
	added                 []int64   // by the line that plainLines is reading
	asked                 *Function // the last for whose object Addresses has answered
	unwanted              bool
	functionCount         int
	sawAnything           bool
	spaceFollows          bool
}

// NewReader returns a Reader of r.
func NewReader(r io.Reader) *Reader {
	return &Reader{source: r, header: newHeader(), headroom: maxCost, functions: map[Function]*Function{}}
}

// Read fills rec with the next record, reusing the storage of rec.Costs. It
// returns [io.EOF] after the last one, and a [*SyntaxError] for input that is
// empty, damaged or of another format. A header without records is valid.
func (r *Reader) Read(rec *Record) error {
	if r.err == nil {
		r.err = r.read(rec)
	}
	return r.err
}

// Part returns the header that was read last, even if it has no records.
func (r *Reader) Part() *Part { return r.part }

// CutShort reports, once Read has returned io.EOF, whether a part lacked the
// closing line that its writer always adds. Some costs are then missing.
func (r *Reader) CutShort() bool { return r.cutShort }

func (r *Reader) read(rec *Record) error {
	if r.scanner == nil {
		var err error
		if r.scanner, err = lines(r.source); err != nil {
			return &SyntaxError{1, "damaged gzip data: " + err.Error()}
		}
	}
	for {
		if r.plain && r.plainLines(rec) {
			return nil
		}
		raw, ok := r.scanner.next()
		if !ok {
			return r.end()
		}
		r.line++
		line := trim(raw)
		if len(line) == 0 {
			continue
		}
		if !r.sawAnything && bytes.Contains(line, []byte("\r")) && bytes.Contains(line, []byte("events:")) {
			return &SyntaxError{r.line, `its lines end in a bare carriage return; mend that with: tr '\r' '\n'`}
		}
		r.sawAnything = true
		var err error
		if c := line[0]; (c-'0' <= 9 || c == '+' || c == '-' || c == '*') && !r.inCommand {
			var isRecord bool
			if isRecord, err = r.costLine(line, rec); err == nil && isRecord {
				return nil
			}
		} else if c != '#' {
			// "fl=(3) " defines an empty name, where "fl=(3)" uses one.
			r.spaceFollows = line[len(line)-1] == ')' && bytes.HasSuffix(bytes.TrimSuffix(raw, []byte("\r")), []byte(" "))
			err = r.otherLine(line)
			r.plain = r.inBody && r.awaited == "" && r.function != nil
		}
		if err != nil {
			return &SyntaxError{r.line, err.Error()}
		}
	}
}

func (r *Reader) end() error {
	switch err := r.scanner.err; {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return &SyntaxError{r.line + 1, "truncated: the gzip data ends early"}
	case errors.Is(err, gzip.ErrChecksum), errors.Is(err, gzip.ErrHeader), errors.As(err, new(flate.CorruptInputError)):
		return &SyntaxError{r.line + 1, "damaged gzip data: " + err.Error()}
	case errors.Is(err, errLongLine), errors.Is(err, errUnpacked):
		return &SyntaxError{r.line + 1, err.Error()}
	case !errors.Is(err, io.EOF):
		return fmt.Errorf("line %d: %w", r.line+1, err)
	case !r.sawAnything:
		return &SyntaxError{1, "the file is empty"}
	case r.awaited == "calls=":
		return &SyntaxError{r.line, "truncated: calls= is not followed by a cost line"}
	case r.part.Events == nil:
		return &SyntaxError{r.line, "not a Callgrind file: it has no events: line"}
	}
	r.closePart()
	if !r.inBody {
		// With no records to count, a bad formula does no harm.
		r.part.Derived, _ = derive(r.formulas, r.part.Events)
	}
	return io.EOF
}

func trim(b []byte) []byte {
	for len(b) > 0 && isSpace(b[len(b)-1]) {
		b = b[:len(b)-1]
	}
	for len(b) > 0 && isSpace(b[0]) {
		b = b[1:]
	}
	return b
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\t' || c == '\r') }

func (r *Reader) otherLine(line []byte) error {
	i := 0
	for i < len(line) && (line[i]|0x20)-'a' < 26 {
		i++
	}
	switch {
	case r.awaited == "calls=":
		return errors.New("calls= is not followed by a cost line")
	case i < len(line) && i > 0 && line[i] == ':':
		r.awaited = ""
		return r.headerLine(string(line[:i]), text(trim(line[i+1:])))
	case r.inCommand && r.part.Events == nil:
		r.continueCommand(line)
		return nil
	case bytes.HasPrefix(line, []byte("====")):
		r.startRun()
		return nil
	case i < len(line) && line[i] == '=':
		r.awaited, r.inCommand = "", false
		if known, err := r.specification(line[:i], trim(line[i+1:])); known {
			return err
		}
	}
	if r.inCommand {
		r.continueCommand(line)
		return nil
	}
	return r.unexpected(line)
}

func (r *Reader) unexpected(line []byte) error {
	if r.part.Events == nil {
		return fmt.Errorf("not a Callgrind file: found %s before any events: line", quote(line))
	}
	return fmt.Errorf("damaged: %s is not a line of the Callgrind format", quote(line))
}

func quote(b []byte) string {
	if len(b) > 40 {
		return fmt.Sprintf("%q…", b[:40])
	}
	return fmt.Sprintf("%q", b)
}

// specification handles a line of the form key=value.
func (r *Reader) specification(key, value []byte) (known bool, err error) {
	if len(value) > maxCallers && bytes.Count(value, []byte("'")) > maxCallers {
		return true, fmt.Errorf("the name %s lists more than %d callers, which is the limit", quote(value), maxCallers)
	}
	var n *name
	switch string(key) {
	case "fn":
		if n, err = r.names.lookup(value, "function", r.spaceFollows); err == nil {
			// lsprofcalltree gives a function's own file with fi=.
			if r.fileIsFresh {
				r.ownFile = r.file
			}
			r.file = r.ownFile
			r.function = r.intern(n, r.file, r.object)
			r.callee, r.calleeFile, r.calleeOb = nil, nil, nil
		}
	case "fl", "fi", "fe":
		if n, err = r.files.lookup(value, "file", r.spaceFollows); err == nil {
			r.file, r.fileIsFresh = n.text, true
			if key[1] == 'l' {
				r.ownFile = n.text
			}
		}
	case "ob":
		if n, err = r.objects.lookup(value, "", r.spaceFollows); err == nil {
			r.object = n.text
		}
	case "cfn":
		r.callee, err = r.names.lookup(value, "function", r.spaceFollows)
	case "cfi", "cfl":
		r.calleeFile, err = r.files.lookup(value, "file", r.spaceFollows)
	case "cob":
		r.calleeOb, err = r.objects.lookup(value, "", r.spaceFollows)
	case "jfn", "frfn":
		_, err = r.names.lookup(value, "function", r.spaceFollows)
	case "jfi":
		_, err = r.files.lookup(value, "file", r.spaceFollows)
	case "calls", "rcalls":
		count, end, ok := number(value, 0)
		if !ok || count > maxCost || end < len(value) && !isSpace(value[end]) {
			return true, fmt.Errorf("damaged: calls= needs a count, not %s", quote(value))
		}
		if r.callee == nil {
			return true, errors.New("damaged: calls= has no cfn= before it")
		}
		r.awaited, r.calls = "calls=", int64(count)
	case "jump", "jcnd":
		r.awaited = "jump="
	default:
		return false, nil
	}
	if err == nil && !r.inBody && r.part.Events != nil {
		err = r.startBody()
	}
	return true, err
}

func (r *Reader) intern(n *name, file, object string) *Function {
	if f := n.function; f != nil && f.File == file && f.Object == object {
		return f
	}
	// Most names have one function, and so never need the map.
	key := Function{Name: n.text, File: file, Object: object}
	if n.function != nil && r.functions[key] != nil {
		return r.functions[key]
	}
	f := &Function{n.text, file, object, r.functionCount}
	if r.functionCount++; n.function == nil {
		n.function = f
	} else {
		r.functions[key] = f
	}
	return f
}

// startRun forgets what a file that was appended to must not inherit.
func (r *Reader) startRun() {
	r.closePart()
	events, cutShort := r.part.Events, r.cutShort
	r.header = newHeader()
	r.part.Events, r.cutShort = events, cutShort
	r.function, r.object, r.ownFile, r.file = nil, "", "", ""
}

func (r *Reader) startBody() (err error) {
	r.inBody, r.inCommand = true, false
	r.valgrind = strings.HasPrefix(r.part.Creator, "callgrind")
	r.base, r.added = [maxPositions]uint64{}, make([]int64, len(r.part.Events))
	r.part.Derived, err = derive(r.formulas, r.part.Events)
	return err
}
