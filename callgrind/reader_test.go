package callgrind

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
)

// describe writes a record as function@object file:line:address [costs] callee.
func describe(rec *Record) string {
	s := rec.Function.Name
	if rec.Function.Object != "" {
		s += "@" + rec.Function.Object
	}
	s += fmt.Sprintf(" %s:%d", rec.File, rec.Line)
	if rec.Address != 0 {
		s += fmt.Sprintf(":%#x", rec.Address)
	}
	s += fmt.Sprint(" ", rec.Costs)
	if c := rec.Callee; c != nil {
		s += fmt.Sprintf(" %d× %s(%s,%s)", rec.Calls, c.Name, c.File, c.Object)
	}
	return s
}

func readAll(r *Reader) (records []string, err error) {
	var rec Record
	for err = r.Read(&rec); err == nil; err = r.Read(&rec) {
		records = append(records, describe(&rec))
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return records, err
}

func packed(text string) string {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	_, _ = io.WriteString(z, text)
	z.Close()
	return b.String()
}

// Lines are set off by | here.
var oddities = []struct{ name, file, records string }{
	{
		"files share one table",
		"events: A|fl=(1) a.c|fn=(1) f|jfi=(2) j.h|cfi=(3) b.c|cfn=(2) g|calls=1 1|1 5|fi=(2)|2 1|fe=(1)|3 1|cfl=(2)|cfn=(2)|calls=1 1|3 2|fl=(3)|fn=(2)|4 5",
		"f a.c:1 [5] 1× g(b.c,)|f j.h:2 [1]|f a.c:3 [1]|f a.c:3 [2] 1× g(j.h,)|g b.c:4 [5]",
	},
	{
		"functions share one, and objects another",
		"events: A|ob=(1) x.so|fn=(1) f|jfn=(2) g|cob=(2) y.so|cfn=(2)|calls=1 1|1 5|ob=(2)|fn=(2)|1 5",
		"f@x.so :1 [5] 1× g(,y.so)|g@y.so :1 [5]",
	},
	{"id 0", "events: A|fl=(0) a|fn=(0) f|1 1|fn=(1) g|fl=(0)|fn=(0)|2 2", "f a:1 [1]|f a:2 [2]"},
	{"a huge id", "events: A|fn=(18000000000000000000) f|fn=g|fn=(18000000000000000000)|1 1", "f :1 [1]"},
	{"an id defined twice", "events: A|fn=(1) f|1 1|fn=(1) g|fn=(1)|1 2", "f :1 [1]|g :1 [2]"},
	{"an object never defined", "events: A|ob=(7)|fn=f|1 1", "f :1 [1]"},
	{"empty names", "events: A|fl=(1) |fn=(1) |1 1|fn=|2 2|fn=(1)|3 3", " :1 [1]| :2 [2]| :3 [3]"},
	{"names that start with a bracket", "events: A|fn=(below main)|1 1|fn=(2) (top)|1 2|fn=(3x|1 3", "(below main) :1 [1]|(top) :1 [2]|(3x :1 [3]"},
	{"names with # = and :", "events: A|fn=Range#include?|1 1|fn=A::operator=|1 2", "Range#include? :1 [1]|A::operator= :1 [2]"},
	{"costs before any function", "events: A|1 1", "??? :1 [1]"},
	{"relative positions", "positions: instr line|events: A|fn=f|0x10 7 1|+2 * 1|-1 +3 1|+0x10 -9 1", "f :7:0x10 [1]|f :7:0x12 [1]|f :10:0x11 [1]|f :1:0x21 [1]"},
	{
		"targets do not move the base",
		"events: A|fn=f|10 1|cfn=g|calls=1 +50|* 4|jump=1 +70|*|jcnd=1/2 -5|*|jcnd=2 1 +9|*|+1 1",
		"f :10 [1]|f :10 [4] 1× g(,)|f :11 [1]",
	},
	{"Valgrind's call lines do not move it", "creator: callgrind-3.19|events: A|fn=f|10 1|cfn=g|calls=1 1|+5 4|+1 1", "f :10 [1]|f :15 [4] 1× g(,)|f :11 [1]"},
	{"other writers' do, as the manual says", "events: A|fn=f|10 1|cfn=g|calls=1 1|+5 4|+1 1", "f :10 [1]|f :15 [4] 1× g(,)|f :16 [1]"},
	{"calls=0 is still a call", "events: A|fn=f|cfn=g|calls=0 1|1 9", "f :1 [9] 0× g(,)"},
	{"Xdebug's calls=", "events: A|fn=f|cfn=g|calls=1 0 0|1 9", "f :1 [9] 1× g(,)"},
	{"addresses alone", "positions: instr|events: A|fn=f|0xABC 1|+4 2", "f :0:0xabc [1]|f :0:0xac0 [2]"},
	{"basic blocks", "positions: instr bb line|events: A|fn=f|0x14 0x10 3 1|+1 * +1 2", "f :3:0x14 [1]|f :4:0x15 [2]"},
	{
		"cfi= and cob= last for one call",
		"events: A|ob=x|fl=a.c|fn=f|cob=y|cfi=b.c|cfn=g|calls=1 1|1 1|fi=a.h|cfn=h|calls=1 1|2 1",
		"f@x a.c:1 [1] 1× g(b.c,y)|f@x a.h:2 [1] 1× h(a.h,x)",
	},
	{"a function leaves the inlined file behind", "events: A|fl=a.c|fn=f|fi=a.h|1 1|fn=g|2 1", "f a.h:1 [1]|g a.c:2 [1]"},
	{"fi= just before fn= is the function's file", "events: A|fi=a.py|fn=f|1 1|fi=b.py|fn=g|2 1", "f a.py:1 [1]|g b.py:2 [1]"},
	{"summaries anywhere, and wrong", "summary: 0|events: A|summary: 99999999999999999999999|fn=f|1 1|summary: 5|2 1|totals: 7", "f :1 [1]|f :2 [1]"},
	{"signed, dotted and missing costs", "events: A B C|fn=f|1 -5 . +2|2 7|3|4 0x10", "f :1 [-5 0 2]|f :2 [7 0 0]|f :3 [0 0 0]|f :4 [16 0 0]"},
	{"the largest cost", "events: A|fn=f|1 0|1 9223372036854775807", "f :1 [0]|f :1 [9223372036854775807]"},
	{"tabs and runs of spaces", "events:\tA  B|fn=f|1 1 1| 2\t3  4 ", "f :1 [1 1]|f :2 [3 4]"},
	{"a command of many lines", "cmd: sh -c 'a|1 2|b=c|note: d'|events: A|fn=f|1 1", "f :1 [1]"},
	{"unknown header lines", "colour: red|events: A|fn=f|1 1", "f :1 [1]"},
	{"parts keep their names", "part: 1|events: A|fn=(1) f|1 1|part: 2|events: A B|fn=(1)|+2 2 3", "f :1 [1]|f :2 [2 3]"},
	{
		"appended runs",
		"==== NEW PROFILING FILE ====|events: A|fl=(1) a|fn=(1) f|1 1|==== NEW PROFILING FILE ====|events: A|fn=(1) g|fn=(1)|1 2",
		"f a:1 [1]|g :1 [2]",
	},
	{"a long line", "events: A|fn=" + strings.Repeat("x", 70_000) + "|1 1", strings.Repeat("x", 70_000) + " :1 [1]"},
	{"a header alone", "events: A", ""},
}

func unbarred(s string) string { return strings.ReplaceAll(s, "|", "\n") }

func TestOdditiesHoweverSaved(t *testing.T) {
	savings := map[string]func(string) string{
		"plain":           func(s string) string { return s + "\n" },
		"no last newline": func(s string) string { return s },
		"CRLF":            func(s string) string { return strings.ReplaceAll(s+"\n", "\n", "\r\n") },
		"BOM":             func(s string) string { return "\ufeff" + s },
		"gzip":            packed,
		"gzip in pieces":  func(s string) string { return packed(s[:5]) + packed(s[5:]) },
		"UTF-16": func(s string) string {
			s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return s
		},
	}
	for _, c := range oddities {
		for how, save := range savings {
			got, err := readAll(NewReader(iotest.HalfReader(strings.NewReader(save(unbarred(c.file))))))
			if err != nil || strings.Join(got, "|") != c.records {
				t.Errorf("%s, %s: got %.300q, %v\nwant %.300q", c.name, how, got, err, c.records)
			}
		}
	}
}

func TestUnwantedAddresses(t *testing.T) {
	r := NewReader(strings.NewReader(unbarred("positions: instr line|events: A B|" +
		"ob=x|fn=f|0x10 1 1|+1 * 1|+1 * 2 1|+1 * 3|+1 * 4 -1|+1 +1 5|+1 * 6|ob=y|fn=g|+1 * 1|+1 * 1|")))
	r.Addresses = func(object string) bool { return object == "y" }
	got, err := readAll(r)
	if want := "f@x :1 [1 0]|f@x :1 [6 1]|f@x :1 [4 -1]|f@x :2 [11 0]|g@y :2:0x17 [1 0]|g@y :2:0x18 [1 0]"; err != nil || strings.Join(got, "|") != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestLatin1(t *testing.T) {
	got, err := readAll(NewReader(strings.NewReader("events: A\nfl=caf\xe9.php\nfn=größe\n1 1\n")))
	if want := []string{"größe café.php:1 [1]"}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestManyNames(t *testing.T) {
	var file strings.Builder
	file.WriteString("events: A\n")
	const n = 2000
	for i := range n {
		fmt.Fprintf(&file, "fn=(%d) f%d\n", i*7919%10007, i)
	}
	for i := range n {
		fmt.Fprintf(&file, "fn=(%d)\n1 1\n", i*7919%10007)
	}
	got, err := readAll(NewReader(strings.NewReader(file.String())))
	if err != nil || len(got) != n {
		t.Fatalf("%d records, %v", len(got), err)
	}
	for i, record := range got {
		if want := fmt.Sprintf("f%d :1 [1]", i); record != want {
			t.Fatalf("got %s, want %s", record, want)
		}
	}
}

func TestParts(t *testing.T) {
	r := NewReader(strings.NewReader(unbarred("creator: x|cmd: a|b|pid: 7|part: 1|thread: 2|desc: one|" +
		"event: A : Long name|event: S = A + 10 B : Sum|event: T = 2*S - B|event: U = Absent|events: A B|fn=f|1 1|" +
		"part: 2|desc: two|fn=f|1 1")))
	want := Part{
		Creator: "x", Command: "a\nb", Number: "1", PID: "7", Thread: "2", Descriptions: []string{"one"},
		Events: []string{"A", "B"}, Derived: []Derived{{"S", []int64{1, 10}}, {"T", []int64{2, 19}}},
	}
	var first, second Record
	if err := errors.Join(r.Read(&first), r.Read(&second)); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(*first.Part, want) {
		t.Errorf("first part: %+v", *first.Part)
	}
	if want.Number, want.Descriptions = "2", []string{"two"}; !reflect.DeepEqual(*second.Part, want) {
		t.Errorf("second part: %+v", *second.Part)
	}
	if first.Function != second.Function {
		t.Error("one function has two pointers")
	}
}

func TestCutShort(t *testing.T) {
	for file, want := range map[string]bool{
		"creator: callgrind-3.19|events: A|summary: 1|fn=f|1 1|totals: 1":         false,
		"creator: callgrind-3.19|events: A|summary: 9|fn=f|1 1":                   true,
		"creator: callgrind-3.19|events: A|fn=f|1 1|totals: 1|part: 2|fn=f|1 1":   true,
		"creator: callgrind-3.19|events: A|fn=f|1 1|part: 2|fn=f|1 1|totals: 1":   true,
		"creator: xdebug 3.2|events: A|fn=f|1 1|summary: 1":                       false,
		"creator: xdebug 3.2|events: A|fn=f|1 1":                                  true,
		"desc: I1 cache: 32768 B, 64 B|cmd: a|events: A|fl=a|fn=f|1 1|summary: 1": false,
		"desc: I1 cache: 32768 B, 64 B|cmd: a|events: A|fl=a|fn=f|1 1":            true,
		"events: A|fn=f|1 1": false,
	} {
		r := NewReader(strings.NewReader(unbarred(file)))
		if _, err := readAll(r); err != nil || r.CutShort() != want {
			t.Errorf("%s: cut short is %v, %v", file, r.CutShort(), err)
		}
	}
}

func wantSyntaxError(t *testing.T, r io.Reader, line int, cause string) {
	t.Helper()
	_, err := readAll(NewReader(r))
	syntax, ok := errors.AsType[*SyntaxError](err)
	if !ok || line > 0 && syntax.Line != line || !strings.Contains(syntax.Msg, cause) {
		t.Errorf("got %v, want line %d: %s", err, line, cause)
	}
}

func TestErrors(t *testing.T) {
	for _, c := range []struct {
		file  string
		line  int
		cause string
	}{
		{"", 1, "empty"},
		{" ||", 1, "empty"},
		{"Dear reader,", 1, "not a Callgrind file"},
		{"# callgrind format\revents: Ir\rfn=f\r1 1\r", 1, "carriage return"},
		{"events: Ir\rfn=f\r1 1\r", 1, "carriage return"},
		{"\x7fELF\x02\x01\x00", 1, "not a Callgrind file"},
		{"version: 1|fn=f|1 1", 3, "not a Callgrind file"},
		{"name: x|other: y", 2, "no events: line"},
		{"events:", 1, "names 0 events"},
		{"events:" + strings.Repeat(" A", maxEvents+1), 1, "1 to 1024"},
		{"events: A B A|fn=f|1 1 1 1", 1, `"A" twice`},
		{"positions: a b c d|events: A", 1, "positions:"},
		{"positions: instr line|events: A|fn=f|5", 4, "fewer than 2 positions"},
		{"events: A|fn=f|1 1|1x 1", 4, "bad position"},
		{"events: A|fn=f|1 1|1 1 1|", 4, "more costs"},
		{"events: A|fn=f|1 1|1 1.5", 4, "not a whole number"},
		{"events: A|fn=f|1 1|1 9223372036854775808", 4, "below 2^63"},
		{"events: A|fn=f|1 9223372036854775807|1 1|", 4, "add up to 2^63"},
		{"events: A|fn=f|1 1|\x00\x00\x00", 4, "not a line of the Callgrind format"},
		{"events: A|fn=(4)|1 1", 2, "function (4) is used but was never named"},
		{"events: A|fl=(4)", 2, "file (4)"},
		{"events: A|fn=f|calls=1 1|1 1", 3, "no cfn="},
		{"events: A|fn=f|cfn=g|calls=x", 4, "needs a count"},
		{"events: A|fn=f|cfn=g|calls=1 1|fn=g", 5, "not followed by a cost line"},
		{"events: A|fn=f|cfn=g|calls=1 1", 4, "truncated"},
		{"event: S = A + * |events: A|fn=f", 3, "formula of event"},
		{"events: A|fn=f" + strings.Repeat("'g", maxCallers+1), 2, "more than 10000 callers"},
		{"\x1f\x8b", 1, "damaged gzip"},
	} {
		t.Run(c.cause, func(t *testing.T) { wantSyntaxError(t, strings.NewReader(unbarred(c.file)), c.line, c.cause) })
	}
	whole := packed("events: A\nfn=f\n1 1\n")
	wantSyntaxError(t, strings.NewReader(whole[:len(whole)-6]), 4, "ends early")
	wantSyntaxError(t, strings.NewReader(whole[:len(whole)-8]+"XXXXXXXX"), 4, "damaged gzip")
}

func TestFailureToReadIsNoSyntaxError(t *testing.T) {
	_, err := readAll(NewReader(io.MultiReader(strings.NewReader("events: A\n"), iotest.ErrReader(io.ErrClosedPipe))))
	if !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

// endless repeats its text for ever, so that only a limit ends the reading.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func TestLimits(t *testing.T) {
	wantSyntaxError(t, io.MultiReader(strings.NewReader("events: A\nfn="), &endless{text: strings.Repeat("x", 1<<16)}), 2, "longer than 64 MiB")
	wantSyntaxError(t, &endless{text: packed(strings.Repeat("#"+strings.Repeat(" x", 4000)+"\n", 256))}, 0, "unpacks to more than 128 MiB")
}

// byLine sums a file that is read without addresses. How it ends is a key too.
func byLine(file string) map[string]int64 {
	r := NewReader(strings.NewReader(file))
	r.Addresses = func(string) bool { return false }
	sums := map[string]int64{}
	for rec := new(Record); ; {
		if err := r.Read(rec); err != nil {
			sums[err.Error()] = 0
			return sums
		}
		for e, v := range rec.Costs {
			sums[fmt.Sprint(rec.Function.Name, rec.File, rec.Line, rec.Callee != nil, e)] += v
		}
	}
}

// FuzzReader also holds the fast path to the general one, which takes every
// line that ends in CRLF.
func FuzzReader(f *testing.F) {
	for _, c := range oddities {
		if len(c.file) < 1000 {
			f.Add(unbarred(c.file))
		}
	}
	f.Add(packed("events: A\nfn=f\n1 1\n"))
	f.Add("event: S = 3 A - B\nevents: A B\nfn=f\n1 1\n+1 999999999999999 1000000000000000\n")
	f.Add(unbarred("creator: callgrind|positions: instr line|events: A B|fn=f|0x10 3 1|+1 * 1 2|jump=1 +9 *|+2 +1 |+1 * 4|jcnd=1/2 -3 7|* *|+1 +1 1|jump=1 1 1|* * 5|x"))
	f.Fuzz(func(t *testing.T, file string) {
		records, err := readAll(NewReader(strings.NewReader(file)))
		if syntax, ok := errors.AsType[*SyntaxError](err); err != nil && (!ok || syntax.Line < 1) {
			t.Fatalf("an error without a line: %v", err)
		}
		if strings.ContainsFunc(file, func(r rune) bool { return r == '\r' || r == 0x1f || r > 0x7f }) {
			return
		}
		crlf := strings.ReplaceAll(file, "\n", "\r\n")
		if joined, apart := byLine(file), byLine(crlf); !reflect.DeepEqual(joined, apart) {
			t.Fatalf("without addresses, with LF: %v\nwith CRLF: %v", joined, apart)
		}
		again, errAgain := readAll(NewReader(strings.NewReader(crlf)))
		if !reflect.DeepEqual(records, again) || fmt.Sprint(err) != fmt.Sprint(errAgain) {
			t.Fatalf("with LF: %q, %v\nwith CRLF: %q, %v", records, err, again, errAgain)
		}
	})
}

func TestACallWhoseCostWrappedAroundCostsNothing(t *testing.T) {
	r := NewReader(strings.NewReader("events: A\nfn=f\ncfn=g\ncalls=1 1\n1 18446744073709551615\n"))
	var call Record
	if err := r.Read(&call); err != nil || call.Calls != 1 || call.Costs[0] != 0 {
		t.Errorf("got %+v, %v", call, err)
	}
}
