// Package attrib turns a Go program into a worker for the attrib command.
// Copy this folder into your module, register cases, and call [Main]:
//
//	func main() {
//		attrib.Add("text.quote", func() attrib.Case {
//			s := strings.Repeat("a\n", 100) // set-up: neither counted nor timed
//			return attrib.Case{Call: func() { attrib.Keep(strconv.Quote(s)) }}
//		})
//		attrib.Main()
//	}
//
// [Add] registers a case by name. [AddOp] and [AddRows] give code to the rows
// of a catalog, and [AddGroup] registers variants to rank against each other.
// A panic in a set-up or a call fails that case alone. Whatever the program
// prints goes to standard error.
//
// The package needs Go 1.21 or later, and only the standard library.
package attrib

import (
	"bufio"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"os"
	"path"
	"reflect"
	"runtime"
	"runtime/pprof"
	"sort"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
	_ "unsafe" // for go:linkname
)

// A Case is what a set-up returns. Only Call is required.
type Case struct {
	// Call is the code that is counted and timed. If it is nil, the worker
	// declines the case.
	Call func()

	// Reset restores an input that Call changes. It runs before each call,
	// outside both count and clock.
	Reset func()

	// Result runs after one Call and returns what backends must agree on.
	// Integers and *big.Int are sent as integers, *big.Rat as a rational,
	// strings and []byte as text, other slices and arrays as lists of these,
	// and anything else as encoding/json writes it.
	Result func() any
}

// A Row is one line of the catalog.
type Row struct {
	ID, Family, Op string
	Bits           int
	Param          string
	Operands       []string
}

// A Group names a set of variants. Only Name is required.
type Group struct {
	Name    string
	Calls   int      // calls in each sample; 0 lets attrib choose
	Samples int      // samples of each variant; 0 lets attrib choose
	Only    bool     // leave out the groups that are not marked Only
	Off     bool     // leave this group out
	Labels  []string // each "key=value"
}

// Keep stops the compiler from removing the code that made v. It allocates
// nothing, and costs a call and a return.
//
//go:noinline
func Keep[T any](v T) {}

// Add registers a case by name. Each label is "key=value".
func Add(id string, setup func() Case, labels ...string) {
	named = append(named, entry{ID: id, Labels: labelMap(labels), setup: setup})
}

// AddOp registers the set-up of the catalog's rows that have this family and op.
func AddOp(family, op string, setup func(Row) Case) {
	AddRows(func(f, o string) func(Row) Case {
		if f != family || o != op {
			return nil
		}
		return setup
	})
}

// AddRows registers a function that returns the set-up for the catalog's rows
// of any family and op, or nil to decline them. The earliest registration that
// accepts a row gets it.
func AddRows(choose func(family, op string) func(Row) Case) {
	choosers = append(choosers, choose)
}

// AddGroup registers one case, "group.variant", for each variant. Each is made
// from a fresh value of setup.
func AddGroup[T any](g Group, setup func() T, variants map[string]func(T) Case) {
	e := entry{Group: g.Name, Labels: labelMap(g.Labels), Calls: g.Calls, Samples: g.Samples}
	if g.Off {
		e.Mode = "off"
	} else if g.Only {
		e.Mode = "only"
	}
	first := len(named)
	for name := range variants {
		variant := variants[name]
		e.ID, e.setup = g.Name+"."+name, func() Case { return variant(setup()) }
		named = append(named, e)
	}
	added := named[first:]
	sort.Slice(added, func(i, j int) bool { return added[i].ID < added[j].ID })
}

// Main serves attrib's commands until the input ends. Call it from main, once
// every case is registered.
func Main() {
	if err := serve(); err != nil {
		fmt.Fprintln(os.Stderr, "attrib kit:", err)
		os.Exit(2)
	}
}

// An entry is a case as the list command shows it.
type entry struct {
	ID          string            `json:"id"`
	Group       string            `json:"group,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Calls       int               `json:"calls,omitempty"`
	Samples     int               `json:"samples,omitempty"`
	Mode        string            `json:"mode,omitempty"`
	Unsupported bool              `json:"unsupported,omitempty"`
	setup       func() Case
}

var (
	named    []entry
	choosers []func(family, op string) func(Row) Case
)

func labelMap(labels []string) map[string]string {
	m := map[string]string{}
	for _, label := range labels {
		key, value, _ := strings.Cut(label, "=")
		m[key] = value
	}
	return m
}

type object = map[string]any

type server struct {
	catalog catalog
	current Case   // what the last calls command prepared
	empty   bool   // it is the call that does nothing
	step    int    // how many counts have been made of it
	line    []byte // reused, so that the digits of a time cannot disturb the heap
}

func serve() error {
	answers, err := takeStdout()
	if err != nil {
		return err
	}
	s := server{line: make([]byte, 0, 256)}
	if last := os.Args[len(os.Args)-1]; len(os.Args) > 1 && !strings.HasPrefix(last, "-") {
		if err := s.catalog.open(last); err != nil {
			return err
		}
	}
	if marking {
		growStack(32)
	} else {
		// The first collection allocates its workers, which no case should pay for.
		runtime.GC()
	}
	// An init function may have printed half a line.
	if _, err := answers.WriteString("\n"); err != nil {
		return err
	}
	commands := bufio.NewScanner(os.Stdin)
	for commands.Scan() {
		words := strings.Fields(commands.Text())
		if len(words) == 0 {
			continue
		}
		if words[0] == "quit" {
			return nil
		}
		if _, err := answers.Write(append(s.answer(words), '\n')); err != nil {
			return err
		}
	}
	return commands.Err()
}

func (s *server) answer(words []string) (line []byte) {
	defer func() {
		if cause := recover(); cause != nil {
			if collecting {
				collecting = false
				request(toggleCollect)
			}
			s.current, paused = Case{}, false
			line = encode(nil, fmt.Errorf("panic: %v%s", cause, panicSite()))
		}
	}()
	switch command := words[0]; {
	case command == "version":
		return encode(version(), nil)
	case command == "list":
		return encode(s.list())
	case command == "instrument":
		instrument()
		return encode(object{}, nil)
	case command == "heap" && len(words) == 2:
		return encode(object{"heap": true}, writeHeap(words[1]))
	case command == "check" && len(words) == 2:
		return encode(s.check(words[1]))
	case command == "calls" && len(words) == 3, command == "more" && len(words) == 2:
		n, err := strconv.Atoi(words[len(words)-1])
		if err != nil || n < 0 {
			return encode(nil, fmt.Errorf("%q is not a number of calls", words[len(words)-1]))
		}
		if command == "calls" {
			if err := s.prepare(words[1]); err != nil || s.current.Call == nil {
				return encode(object{"unsupported": true}, err)
			}
		}
		if s.current.Call == nil {
			return encode(nil, errors.New("more needs a calls command before it"))
		}
		return s.calls(n)
	}
	return encode(nil, fmt.Errorf("unknown command %q", strings.Join(words, " ")))
}

// panicSite names the innermost frames of a panic, down to the kit's own.
func panicSite() (site string) {
	var pcs [8]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(3, pcs[:])])
	kit := reflect.TypeOf(Case{}).PkgPath() + "."
	for more := true; more; {
		var f runtime.Frame
		if f, more = frames.Next(); strings.HasPrefix(f.Function, kit) {
			break
		} else if !strings.HasPrefix(f.Function, "runtime.") {
			site += fmt.Sprintf(", in %s (%s:%d)", f.Function, path.Base(f.File), f.Line)
		}
	}
	return site
}

func encode(answer object, err error) []byte {
	var line []byte
	if err == nil {
		line, err = json.Marshal(answer)
	}
	if err != nil {
		line, _ = json.Marshal(object{"error": err.Error()})
	}
	return line
}

func version() object {
	v := object{"attrib": 1, "language": "go", "go": runtime.Version(), "more": true, "heap": true}
	if canMark {
		v["marks"] = runtime.FuncForPC(reflect.ValueOf(loop).Pointer()).Name()
	}
	return v
}

func (s *server) list() (object, error) {
	cases := make([]entry, 0, s.catalog.rows+len(named))
	for i := 0; i < s.catalog.rows; i++ {
		row, err := s.catalog.row(i)
		if err != nil {
			return nil, err
		}
		// The id would otherwise hold on to its whole line.
		cases = append(cases, entry{ID: strings.Clone(row.ID), Unsupported: setupFor(row) == nil})
	}
	return object{"cases": append(cases, named...)}, nil
}

func setupFor(row Row) func(Row) Case {
	for _, choose := range choosers {
		if setup := choose(row.Family, row.Op); setup != nil {
			return setup
		}
	}
	return nil
}

func (s *server) prepare(index string) error {
	s.current = Case{}
	if s.empty = index == "empty"; s.empty {
		s.current.Call = func() {}
		return nil
	}
	i, err := strconv.Atoi(index)
	if total := s.catalog.rows + len(named); err != nil || i < 0 || i >= total {
		return fmt.Errorf("no case %s: the worker has %d", index, total)
	}
	if s.step = 0; marking && settle != nil {
		settle(0)
	}
	if i >= s.catalog.rows {
		s.current = named[i-s.catalog.rows].setup()
		return nil
	}
	row, err := s.catalog.row(i)
	if err != nil {
		return err
	}
	if setup := setupFor(row); setup != nil {
		s.current = setup(row)
	}
	return nil
}

func (s *server) check(index string) (object, error) {
	if err := s.prepare(index); err != nil || s.current.Call == nil {
		return object{"unsupported": true}, err
	}
	if s.current.Reset != nil {
		s.current.Reset()
	}
	s.current.Call()
	if s.current.Result == nil {
		return object{"result": nil}, nil
	}
	return object{"result": result(s.current.Result())}, nil
}

func result(value any) any {
	switch v := value.(type) {
	case *big.Int:
		return object{"integer": v.String()}
	case *big.Rat:
		return object{"numerator": v.Num().String(), "denominator": v.Denom().String()}
	case json.Marshaler:
		return v
	case []byte:
		return result(string(v))
	}
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return object{"integer": strconv.FormatInt(v.Int(), 10)}
	case v.CanUint():
		return object{"integer": strconv.FormatUint(v.Uint(), 10)}
	case v.CanFloat() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)):
		return object{"text": fmt.Sprint(v.Float())}
	case v.Kind() == reflect.String && utf8.ValidString(v.String()):
		return object{"text": v.String()}
	case v.Kind() == reflect.String:
		// JSON would make all invalid bytes alike.
		return object{"hex": hex.EncodeToString([]byte(v.String()))}
	case v.Kind() == reflect.Slice, v.Kind() == reflect.Array:
		list := make([]any, v.Len())
		for i := range list {
			list[i] = result(v.Index(i).Interface())
		}
		return object{"list": list}
	}
	return value
}

// calls makes n calls of the current case and returns the answer.
func (s *server) calls(n int) []byte {
	s.line = append(s.line[:0], '{')
	if marking {
		s.count(n)
		if spun != nil && spun() {
			return encode(nil, errSpins)
		}
	} else {
		s.clock(n)
	}
	s.line[len(s.line)-1] = '}'
	return s.line
}

func (s *server) field(key string, value uint64) {
	s.line = append(append(append(s.line, '"'), key...), `":`...)
	s.line = append(strconv.AppendUint(s.line, value, 10), ',')
}

func (s *server) count(n int) {
	instrument()
	if s.step++; settle != nil {
		settle(s.step)
	} else {
		// A fresh time slice puts off preemption.
		runtime.Gosched()
	}
	request(zeroStats)
	// A call costs a little more when the allocator's span runs out, so that n
	// would matter. Each call that allocates gets fresh ones.
	var elapsed time.Duration
	regions := 0
	for apart := renew != nil && !s.empty; n > 0 && (apart || s.current.Reset != nil); n-- {
		elapsed += run(s.current, 1)
		regions++
		apart = apart && renew()
	}
	if n > 0 {
		elapsed += run(s.current, n)
		regions++
	}
	request(dumpStats)
	s.field("elapsed", uint64(elapsed))
	s.field("regions", uint64(regions))
}

// watchedResets is how many resets have their allocations read. Each reading
// stops the world, which takes far longer than a small call.
const watchedResets = 32

func (s *server) clock(n int) {
	c := s.current
	if c.Reset != nil {
		s.field("regions", uint64(n))
	}
	var elapsed time.Duration
	var resetBytes, resetAllocs uint64
	bytes0, allocs0 := allocated()
	for i := 0; c.Reset != nil && n > 0 && i < watchedResets; i, n = i+1, n-1 {
		b0, a0 := allocated()
		c.Reset()
		b1, a1 := allocated()
		resetBytes, resetAllocs = resetBytes+b1-b0, resetAllocs+a1-a0
		elapsed += timed(c.Call, 1)
	}
	elapsed += run(c, n)
	bytes1, allocs1 := allocated()
	s.field("elapsed", uint64(elapsed))
	if n == 0 || resetAllocs == 0 {
		s.field("bytes", bytes1-bytes0-resetBytes)
		s.field("allocs", allocs1-allocs0-resetAllocs)
	}
}

var memStats runtime.MemStats

func allocated() (bytes, allocs uint64) {
	runtime.ReadMemStats(&memStats)
	return memStats.TotalAlloc, memStats.Mallocs
}

// writeHeap writes a profile of the allocations so far, and has the runtime
// record every one from now on.
func writeHeap(path string) error {
	// The profile's own allocations stay out, and at this rate its figures are not scaled.
	runtime.MemProfileRate = 0
	defer func() { runtime.MemProfileRate = 1 }()
	// A profile is as of the last collection, and a pool's objects outlive one.
	runtime.GC()
	runtime.GC()
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(pprof.Lookup("allocs").WriteTo(file, 0), file.Close())
}

func run(c Case, n int) (elapsed time.Duration) {
	if c.Reset == nil {
		return timed(c.Call, n)
	}
	for ; n > 0; n-- {
		paused = true //nolint:ineffassign // The runtime reads it during the reset.
		c.Reset()
		paused = false
		elapsed += timed(c.Call, 1)
	}
	return elapsed
}

func timed(call func(), n int) time.Duration {
	start := time.Now()
	loop(call, n)
	return time.Since(start)
}

// loop is the root of every profile.
//
//go:noinline
func loop(call func(), n int) {
	if marking {
		collecting = true
		request(toggleCollect)
	}
	for ; n > 0; n-- {
		call()
	}
	if marking {
		request(toggleCollect)
		collecting = false
	}
}

// Callgrind's client requests.
const (
	dumpStats            = 'C'<<24 | 'T'<<16
	zeroStats            = dumpStats + 1
	toggleCollect        = dumpStats + 2
	startInstrumentation = dumpStats + 4
)

var (
	marking                  = canMark && os.Getenv("ATTRIB_MARK") == "1"
	instrumented, collecting bool
)

// settle puts the allocator and the random generators into a state that depends
// on step alone; step 0 comes before a set-up. Only the runtime that attrib
// builds for counting defines it, and elsewhere it is nil.
//
//go:linkname settle runtime.attribSettle
var settle func(step int)

// renew, from the same runtime, restores the allocator's part of that state
// after a call, and reports whether the call disturbed it.
//
//go:linkname renew runtime.attribRenew
var renew func() bool

// spun, from there too, reports whether a goroutine that never rests has had a
// turn since the last settle.
//
//go:linkname spun runtime.attribSpun
var spun func() bool

// While paused is set, that runtime uses runtimeRequest to keep other goroutines
// out of the count.
var (
	//go:linkname paused runtime.attribPaused
	paused bool
	//go:linkname runtimeRequest runtime.attribRequest
	runtimeRequest func(*[6]uintptr)
)

// requestAt runs within the scheduler, where the stack must not grow.
//
//go:nosplit
func requestAt(block *[6]uintptr) { request(block[0]) }

var errSpins = errors.New("another goroutine spins during the calls, and runs until the clock preempts it, so a count would measure only the clock.\n" +
	"Let that goroutine block when it has no work, or time the case with `attrib report`")

func init() {
	// Collection is toggled for a thread. It must be the main one: the others
	// keep their system stacks on the heap, and a switch to a higher address
	// looks to Callgrind like a return from every caller.
	if marking {
		runtime.LockOSThread()
	}
}

func instrument() {
	if marking && !instrumented {
		instrumented = true
		runtimeRequest = requestAt
		request(startInstrumentation)
		request(toggleCollect)
	}
}

// growStack uses depth × 32 KiB of stack, because Callgrind loses the callers
// when a stack moves.
//
//go:noinline
func growStack(depth int) byte {
	var frame [32 << 10]byte
	if depth > 0 {
		frame[depth] = growStack(depth - 1)
	}
	return frame[depth/2]
}

// A catalog reads rows on demand, so that its size leaves no trace on the heap.
type catalog struct {
	file   *os.File
	reader *bufio.Reader
	rows   int
	next   int // the row that reader is at
}

func (c *catalog) open(name string) (err error) {
	if c.file, err = os.Open(name); err != nil {
		return err
	}
	c.reader = bufio.NewReaderSize(c.file, 64<<10)
	for err == nil {
		err = c.skip()
	}
	c.rows = c.next
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (c *catalog) skip() error {
	if _, err := c.reader.Peek(1); err != nil {
		return err
	}
	c.next++
	for {
		if _, err := c.reader.ReadSlice('\n'); !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

func (c *catalog) row(i int) (Row, error) {
	if i < c.next {
		if _, err := c.file.Seek(0, io.SeekStart); err != nil {
			return Row{}, err
		}
		c.reader.Reset(c.file)
		c.next = 0
	}
	for c.next < i {
		if err := c.skip(); err != nil {
			return Row{}, err
		}
	}
	c.next++
	line, err := c.reader.ReadString('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return Row{}, err
	}
	f := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
	if len(f) < 5 {
		return Row{}, fmt.Errorf("%s:%d: a row needs five fields: id, family, op, bits, param", c.file.Name(), i+1)
	}
	bits, _ := strconv.Atoi(f[3]) // a row without a size has 0
	return Row{ID: f[0], Family: f[1], Op: f[2], Bits: bits, Param: f[4], Operands: f[5:]}, nil
}
