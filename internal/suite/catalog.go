package suite

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/attrib/attrib/internal/host/files"
	"github.com/attrib/attrib/internal/host/proc"
)

// A Row is one line of the catalog.
type Row struct {
	ID, Family, Op string
	Bits           int
	Line           string // all its fields as a worker gets them, without the newline
}

var columns = []string{"id", "family", "op", "bits", "param"}

// HasCatalog reports whether workers are given a catalog.
func (s *Suite) HasCatalog() bool { return s.Catalog != CatalogSource{} }

// Rows reads or generates the catalog. A suite without one has no rows.
func (s *Suite) Rows(ctx context.Context) ([]*Row, error) {
	switch {
	case s.Catalog.File != "":
		path := s.Catalog.File
		if !filepath.IsAbs(path) {
			path = filepath.Join(s.Dir, path)
		}
		text, err := files.ReadText(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read the catalog: %w", err)
		}
		return ParseCatalog(s.Catalog.File, string(text))
	case s.Catalog.Command != "":
		text, err := s.catalogOutput(ctx)
		if err != nil {
			return nil, err
		}
		return ParseCatalog("output of `"+s.Catalog.Command+"`", string(text))
	}
	return nil, nil
}

// catalogOutput runs the catalog's command, and stops one that prints without end.
func (s *Suite) catalogOutput(ctx context.Context) ([]byte, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	output, stdout := io.Pipe()
	var stderr proc.Tail
	cmd := exec.Command("sh", "-c", s.Catalog.Command)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.Dir, stdout, &stderr
	ended := make(chan error)
	go func() {
		err := proc.Run(ctx, cmd)
		stdout.Close()
		ended <- err
	}()
	text, err := files.ReadTextUpTo(output, 1<<30)
	if err != nil {
		output.Close()
		stop()
		<-ended
		return nil, fmt.Errorf("cannot read the output of the catalog command `%s`, whose limit is 1 GiB: %w", s.Catalog.Command, err)
	}
	if err := <-ended; err != nil {
		return nil, fmt.Errorf("the catalog command `%s` failed: %w\n%s", s.Catalog.Command, err, stderr.Lines(15))
	}
	return text, nil
}

// ParseCatalog reads a catalog as people save it. name is for messages.
func ParseCatalog(name, text string) ([]*Row, error) {
	if strings.Contains(text, "\r") {
		text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	}
	var rows []*Row
	seen := map[string]int{}
	number, header := 0, headerLine(text)
	for line := range strings.Lines(text) {
		number++
		fields := splitRow(line)
		if number < header || !slices.ContainsFunc(fields, func(f string) bool { return f != "" }) || strings.HasPrefix(fields[0], "#") {
			continue
		}
		if len(rows) == 0 && isHeader(fields) {
			for i, field := range fields {
				if place := slices.Index(columns, strings.ToLower(field)); place >= 0 && place != i {
					return nil, fmt.Errorf("%s:%d: the header has %s in column %d; the order must be %s, then the operands", name, number, field, i+1, strings.Join(columns, ", "))
				}
			}
			continue
		}
		row, err := newRow(fields)
		if err != nil {
			if len(rows) == 0 && header == 0 && !isRow(fields) && hasRow(text) {
				err = fmt.Errorf("%w\nIf the line is a title, start it with #, or put a header below it", err)
			}
			return nil, fmt.Errorf("%s:%d: %w", name, number, err)
		}
		if first, repeated := seen[row.ID]; repeated {
			return nil, fmt.Errorf("%s:%d: the id %q is repeated; it is first on line %d", name, number, row.ID, first)
		}
		seen[row.ID] = number
		rows = append(rows, row)
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("%s: the catalog holds no case", name)
	}
	return rows, nil
}

// headerLine returns the number of the header's line, or 0 if a row comes first.
// Whatever stands above a header is a title.
func headerLine(text string) int {
	number := 0
	for line := range strings.Lines(text) {
		number++
		fields := splitRow(line)
		switch {
		case strings.HasPrefix(fields[0], "#"):
		case isHeader(fields):
			return number
		case isRow(fields):
			return 0
		}
	}
	return 0
}

func hasRow(text string) bool {
	for line := range strings.Lines(text) {
		if isRow(splitRow(line)) {
			return true
		}
	}
	return false
}

// isRow reports whether a line was meant as a row, even a faulty one.
func isRow(fields []string) bool {
	return len(fields) >= len(columns) && !slices.Contains(fields[1:4], "")
}

// splitRow undoes what spreadsheets add: quotes, and empty cells up to the widest row.
func splitRow(line string) []string {
	fields := strings.Split(line, "\t")
	allQuoted := strings.HasPrefix(line, `"`)
	for i, field := range fields {
		field = strings.TrimSpace(field)
		if len(field) >= 2 && field[0] == '"' && field[len(field)-1] == '"' {
			inner := field[1 : len(field)-1]
			wellFormed := !strings.Contains(strings.ReplaceAll(inner, `""`, ""), `"`)
			if wellFormed && (allQuoted || strings.ContainsAny(inner, `,;"`)) {
				field = strings.TrimSpace(strings.ReplaceAll(inner, `""`, `"`))
			}
		}
		fields[i] = field
	}
	for len(fields) > len(columns) && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	return fields
}

func isHeader(fields []string) bool {
	return len(fields) >= 4 && strings.EqualFold(fields[3], "bits")
}

// roundedBySpreadsheet matches a long integer after a spreadsheet has had it.
var roundedBySpreadsheet = regexp.MustCompile(`^-?\d[.,]\d{1,14}E\+\d\d+$`)

func newRow(fields []string) (*Row, error) {
	if len(fields) < len(columns) {
		hint := ""
		if len(fields) == 1 && strings.ContainsAny(fields[0], " ,;|") {
			hint = "; fields are separated by tabs, and this line has none"
		}
		return nil, fmt.Errorf("the row is short: it has %d of the 5 fields %s%s", len(fields), strings.Join(columns, ", "), hint)
	}
	row := &Row{ID: fields[0], Family: fields[1], Op: fields[2], Line: strings.Join(fields, "\t")}
	if !utf8.ValidString(row.Line) || strings.Contains(row.Line, "\x00") {
		return nil, fmt.Errorf("the row is not UTF-8 text; save the file as UTF-8")
	}
	if row.ID == "" {
		return nil, fmt.Errorf("the row has no id")
	}
	if strings.EqualFold(row.ID, "total") && row.Family+row.Op == "" {
		return nil, fmt.Errorf("the row looks like a spreadsheet's total, and not like a case; remove it")
	}
	var err error
	row.Bits, err = strconv.Atoi(fields[3])
	if err != nil {
		return nil, fmt.Errorf("bits is %.40q, not a whole number; the fields are %s, then the operands", fields[3], strings.Join(columns, ", "))
	}
	for _, operand := range fields[len(columns):] {
		if row.Family == "integer" && len(operand) < 30 && roundedBySpreadsheet.MatchString(operand) {
			return nil, fmt.Errorf("the operand %s looks rounded by a spreadsheet; write out its digits", operand)
		}
	}
	return row, nil
}

// CatalogText returns rows in the form that workers get.
func CatalogText(rows []*Row) []byte {
	var text bytes.Buffer
	for _, row := range rows {
		text.WriteString(row.Line)
		text.WriteByte('\n')
	}
	return text.Bytes()
}
