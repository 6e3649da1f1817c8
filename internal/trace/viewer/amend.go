package viewer

import (
	"bytes"
	"html"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
)

// pprof's pages have no settings for what is amended here. go.mod fixes their
// text, and the tests in Chromium notice if another version words them otherwise.
var (
	pageTitle = regexp.MustCompile(`<title>[^<]*</title>`)
	// This link has the name of whichever object file comes first, such as libc.
	detailsLink = regexp.MustCompile(`id="details">[^<]*<`)
	// The flame graph's total is the width of its root, which in a difference is old plus new.
	signedTotal = strings.NewReplacer(
		"shown = pos + neg;", "shown = pos - neg;",
		"rightDetailBox.innerText = percentText(shown);", `rightDetailBox.innerText = diff && shown > 0 ? '+' + percentText(shown).replace('(', '(+') : percentText(shown);`,
	)
)

// amend serves one of pprof's pages, with a heading that says what its figures are.
func (s *Subject) amend(page http.Handler, w http.ResponseWriter, r *http.Request) {
	made := httptest.NewRecorder()
	page.ServeHTTP(made, r)
	body := made.Body.Bytes()
	if strings.HasPrefix(made.Header().Get("Content-Type"), "text/html") {
		heading := html.EscapeString(strings.TrimSuffix(s.title+": "+s.figures[r.URL.Query().Get("si")], ": "))
		banner := `<body><div id="attrib" style="flex:none;padding:.4em 1em;font-size:15px;overflow-wrap:anywhere"><b>` + heading + "</b>"
		for _, warning := range s.Warnings {
			banner += `<div style="color:#9a3b00">Note: ` + html.EscapeString(warning) + "</div>"
		}
		body = pageTitle.ReplaceAllLiteral(body, []byte("<title>"+heading+"</title>"))
		body = detailsLink.ReplaceAllLiteral(body, []byte(`id="details">Details<`))
		body = bytes.Replace(body, []byte("<body>"), []byte(banner+"</div>"), 1)
		if strings.HasSuffix(r.URL.Path, "/flamegraph") {
			body = []byte(signedTotal.Replace(string(body)))
		}
	}
	maps.Copy(w.Header(), made.Header())
	w.WriteHeader(made.Code)
	_, _ = w.Write(body)
}
