package suite

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const cleanCatalog = "a.add.64\ta\tadd\t64\t\t1,2\t3\na.neg.8\ta\tneg\t8\t-\t4\n"

func TestCatalogAsPeopleSaveIt(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanCatalog)
	for name, text := range map[string]string{
		"clean":           cleanCatalog,
		"CRLF":            strings.ReplaceAll(cleanCatalog, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(cleanCatalog, "\n", "\r"),
		"byte-order mark": "\ufeff" + cleanCatalog,
		"UTF-16":          utf16,
		"blank, comments": "\n# cases\n\t\t\n" + cleanCatalog + "  \n  # end\n",
		"header":          "ID\tFamily\tOp\tBits\tParam\tOperands\n" + cleanCatalog,
		"title":           "Cases, March\nfrom the team\t\t\t\t\t\n\nid\tfamily\top\tbits\tparam\n" + cleanCatalog,
		"no last newline": strings.TrimSuffix(cleanCatalog, "\n"),
		"spreadsheet":     "a.add.64\ta\tadd\t64\t\t\"1,2\"\t3\na.neg.8\ta\tneg\t8\t-\t4\t\n",
		"spaces":          strings.ReplaceAll(cleanCatalog, "\t", " \t "),
	} {
		s := &Suite{Dir: t.TempDir(), Catalog: CatalogSource{File: "cases.tsv"}}
		if err := os.WriteFile(filepath.Join(s.Dir, "cases.tsv"), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		rows, err := s.Rows(t.Context())
		if got := string(CatalogText(rows)); got != cleanCatalog || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestCatalogErrors(t *testing.T) {
	for text, want := range map[string]string{
		cleanCatalog + "\nb.x.1\tb\tx\n":            "c:4: the row is short: it has 3 of the 5 fields",
		cleanCatalog + "a.add.64\ta\tadd\t64\t\n":   `c:3: the id "a.add.64" is repeated; it is first on line 1`,
		"a.add.64,a,add,64,,1\n":                    "separated by tabs",
		"a\tb\tc\twide\t\n":                         `c:1: bits is "wide"`,
		"caf\xe9\tb\tc\t1\t\n":                      "not UTF-8",
		"a\tinteger\tadd\t64\t\t1.84467E+19\t1\n":   "rounded by a spreadsheet",
		"op\tfamily\tid\tbits\tparam\nadd\ta\tx\t1": "c:1: the header has op in column 1",
		"b\ta\tparam\tbits\top\n1\t2\t0\t64\tadd":   "c:1: the header has param in column 3",
		"Cases\n" + cleanCatalog:                    "If the line is a title",
		"# nothing\n":                               "holds no case",
	} {
		if _, err := ParseCatalog("c", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v; want %q", text, err, want)
		}
	}
}

func FuzzCatalog(f *testing.F) {
	f.Add(cleanCatalog)
	f.Add("\"a\"\t\"b\"\t\"c\"\t\"1\"\t\"\"\"\"\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		rows, _ := ParseCatalog("c", text)
		for _, row := range rows {
			if strings.ContainsAny(row.Line, "\r\n\x00") || strings.Count(row.Line, "\t") < 4 || !strings.HasPrefix(row.Line, row.ID+"\t") {
				t.Errorf("a worker would get %q", row.Line)
			}
		}
	})
}
