package report

import (
	"context"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/attrib/attrib/internal/testenv"
	"github.com/attrib/attrib/store"
)

// The pages lie in frames, since Chromium's window cannot be as narrow as a phone.
const driver = `<script>
addEventListener("load", () => {
  const [timed, counted, hostile] = [...document.querySelectorAll("iframe")].map(f => f.contentDocument);
  const said = [];
  for (const page of [timed, counted, hostile]) {
    const root = page.documentElement;
    said.push("fits " + (root.scrollWidth <= root.clientWidth), "scripts " + page.scripts.length, "charts " + (page.querySelector("svg text") !== null));
  }
  said.push("name " + hostile.querySelector("td code").textContent.includes("<script>alert(1)"));

  const table = [...timed.querySelectorAll("table")].find(t => t.textContent.includes("integer.add.64"));
  const unit = { ns: 1, "µs": 1e3, ms: 1e6 };
  const times = () => [...table.tBodies[0].rows].map(r => parseFloat(r.cells[1].textContent) * unit[r.cells[1].textContent.slice(-2)]);
  for (const order of [-1, 1]) {
    table.tHead.rows[0].cells[1].firstChild.click();
    said.push("sorted " + times().every((ns, i, all) => i === 0 || order * (ns - all[i - 1]) >= 0));
  }
  const filter = timed.getElementById("filter");
  for (const text of ["GCD .1024", ""]) {
    filter.value = text;
    filter.dispatchEvent(new Event("input"));
    said.push("rows " + [...timed.querySelectorAll("td code")].filter(c => c.checkVisibility() && /\.\d+$/.test(c.textContent)).length);
  }
  const folded = counted.querySelector("#part0 > details:last-child td code"), search = counted.getElementById("filter");
  for (const text of [folded.textContent, ""]) {
    search.value = text;
    search.dispatchEvent(new Event("input"));
    said.push("unfolded " + folded.checkVisibility());
  }
  document.body.textContent = "RESULT " + said.join(", ") + " END";
});
</script>`

func TestHTMLInChromium(t *testing.T) {
	testenv.Need(t, "chromium")
	var frames strings.Builder
	for _, run := range []*store.Run{timedRun(500), countedRun(100, 1, strings.Repeat("long", 100)), hostileRun()} {
		page := text(t, HTML, run)
		if fetched := regexp.MustCompile(`(?:src|href)="[^#]|url\(|@import`).FindString(page); fetched != "" {
			t.Errorf("the page needs another file: %s", fetched)
		}
		frames.WriteString(`<iframe width="360" height="700" srcdoc="` + html.EscapeString(page) + `"></iframe>`)
	}
	dir := t.TempDir()
	path := filepath.Join(dir, "frames.html")
	if err := os.WriteFile(path, []byte(`<!doctype html><meta charset="utf-8"><body>`+frames.String()+driver), 0o666); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	out, err := exec.CommandContext(ctx, "chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
		"--user-data-dir="+filepath.Join(dir, "profile"), "--dump-dom", "file://"+path).Output()
	if err != nil {
		t.Fatal(err)
	}
	// Each of the ten areas has one gcd of 1,024 bits.
	want := "RESULT " + strings.Repeat("fits true, scripts 1, charts true, ", 3) + "name true, sorted true, sorted true, rows 10, rows 500, unfolded true, unfolded false END"
	if got := regexp.MustCompile(`<body>(RESULT .* END)`).FindSubmatch(out); got == nil || string(got[1]) != want {
		t.Errorf("got  %.300s\nwant %s", out, want)
	}
}
