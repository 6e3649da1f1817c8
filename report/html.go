package report

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"io"

	"github.com/attrib/attrib/store"
)

//go:embed page
var pageFiles embed.FS

// HTML writes the whole run as one page that needs no network. Each case that
// moved has its changed lines in their source, and a flame graph if the run
// holds its stacks. A history has a chart for each case.
func HTML(w io.Writer, run *store.Run) error {
	page, err := template.New("").Funcs(template.FuncMap{"styles": styles, "scripts": scripts}).ParseFS(pageFiles, "page/*.html")
	if err != nil {
		return err
	}
	v := newView(run)
	v.page = true
	whole := v.whole()
	for i, part := range whole.Parts {
		part.ID = fmt.Sprint("part", i)
		part.setLevel(2)
	}
	var out bytes.Buffer
	if err := page.ExecuteTemplate(&out, "page.html", whole); err != nil {
		return err
	}
	_, err = w.Write(out.Bytes())
	return err
}

func styles() (template.CSS, error) {
	text, err := pageFiles.ReadFile("page/page.css")
	return template.CSS(text), err
}

func scripts() (template.JS, error) {
	all := []byte("\"use strict\";\n")
	for _, name := range []string{"tables.js", "filter.js", "flame.js", "course.js"} {
		text, err := pageFiles.ReadFile("page/" + name)
		if err != nil {
			return "", err
		}
		all = append(all, text...)
	}
	return template.JS(all), nil
}
