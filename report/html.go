package report

import (
	"bytes"
	"embed"
	"html/template"
	"io"

	"github.com/attrib/attrib/store"
)

//go:embed page.html page.css page.js
var pageFiles embed.FS

// HTML writes the whole run as one page that needs no network, with charts,
// and tables that sort and filter.
func HTML(w io.Writer, run *store.Run) error {
	page, err := template.ParseFS(pageFiles, "page.html", "page.css", "page.js")
	if err != nil {
		return err
	}
	var out bytes.Buffer
	if err := page.ExecuteTemplate(&out, "page.html", newView(run).whole()); err != nil {
		return err
	}
	_, err = w.Write(out.Bytes())
	return err
}
