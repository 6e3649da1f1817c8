package report

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/attrib/attrib/internal/testenv"
	"github.com/attrib/attrib/store"
)

// A browser is Chromium with one tab, driven through its DevTools protocol on a
// pair of pipes. The keys that it presses are real ones, which move the focus.
type browser struct {
	t       *testing.T
	dir     string
	in      *os.File
	out     *bufio.Reader
	session string
	sent    int
	loaded  bool
}

type object = map[string]any

func startBrowser(t *testing.T) *browser {
	testenv.Need(t, "chromium")
	commands, in, errIn := os.Pipe()
	out, answers, errOut := os.Pipe()
	if errIn != nil || errOut != nil {
		t.Fatal(errIn, errOut)
	}
	// Chromium's helpers may write to its profile for a moment after it has ended, which t.TempDir would take for a failure.
	dir, err := os.MkdirTemp("", "attrib-page")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	cmd := exec.CommandContext(ctx, "chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
		"--remote-debugging-pipe", "--user-data-dir="+filepath.Join(dir, "profile"), "about:blank")
	cmd.ExtraFiles = []*os.File{commands, answers}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	commands.Close()
	answers.Close()
	t.Cleanup(func() {
		// Chromium ends when its pipe is closed.
		in.Close()
		_ = cmd.Wait()
		cancel()
		out.Close()
		os.RemoveAll(dir)
	})
	b := &browser{t: t, dir: dir, in: in, out: bufio.NewReader(out)}
	tab := b.call("Target.createTarget", object{"url": "about:blank"})["targetId"]
	b.session, _ = b.call("Target.attachToTarget", object{"targetId": tab, "flatten": true})["sessionId"].(string)
	b.call("Page.enable", nil)
	b.call("Runtime.enable", nil)
	b.call("Emulation.setFocusEmulationEnabled", object{"enabled": true})
	return b
}

// run runs a subtest, which then gets the browser's failures.
func (b *browser) run(name string, test func(t *testing.T)) {
	parent := b.t
	parent.Run(name, func(t *testing.T) {
		b.t = t
		defer func() { b.t = parent }()
		test(t)
	})
}

type message struct {
	ID                    int
	Method                string
	Params, Result, Error object
}

func (b *browser) read() (m message) {
	b.t.Helper()
	data, err := b.out.ReadBytes(0)
	if err == nil {
		err = json.Unmarshal(data[:len(data)-1], &m)
	}
	switch {
	case err != nil || m.Error != nil:
		b.t.Fatal(err, m.Error)
	case m.Method == "Runtime.exceptionThrown" || m.Method == "Page.javascriptDialogOpening":
		b.t.Fatal(m.Method, m.Params)
	case m.Method == "Page.loadEventFired":
		b.loaded = true
	}
	return m
}

func (b *browser) call(method string, params object) object {
	b.t.Helper()
	b.sent++
	request, _ := json.Marshal(struct {
		ID      int    `json:"id"`
		Method  string `json:"method"`
		Params  object `json:"params,omitempty"`
		Session string `json:"sessionId,omitempty"`
	}{b.sent, method, params, b.session})
	if _, err := b.in.Write(append(request, 0)); err != nil {
		b.t.Fatal(err)
	}
	for {
		if m := b.read(); m.ID == b.sent {
			return m.Result
		}
	}
}

// The widths of the window.
const (
	desktop = 1280
	phone   = 360
)

func (b *browser) window(width int, scheme string) {
	b.call("Emulation.setDeviceMetricsOverride", object{"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false})
	b.call("Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": scheme}}})
}

// open writes a run's page to a new file, and loads it at a fragment.
func (b *browser) open(run *store.Run, fragment string) {
	path := filepath.Join(b.dir, fmt.Sprint(b.sent, ".html"))
	if err := os.WriteFile(path, []byte(text(b.t, HTML, run)), 0o666); err != nil {
		b.t.Fatal(err)
	}
	b.load(func() { b.call("Page.navigate", object{"url": "file://" + path + fragment}) })
}

func (b *browser) load(start func()) {
	b.loaded = false
	start()
	for !b.loaded {
		b.read()
	}
}

// helpers are known to every expression.
const helpers = `
const one = selector => document.querySelector(selector);
const shown = selector => [...document.querySelectorAll(selector)].filter(e => e.checkVisibility());
const texts = selector => shown(selector).map(e => e.textContent).join("|");
const focused = () => document.activeElement.textContent;
const inWindow = e => e.getBoundingClientRect().top >= 0 && e.getBoundingClientRect().top < innerHeight;
const traverse = by => new Promise(done => { addEventListener("popstate", done, { once: true }); history.go(by); });
await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
`

// eval returns the value of an expression as text, once the page has been drawn.
func (b *browser) eval(expression string) string {
	b.t.Helper()
	answer := b.call("Runtime.evaluate", object{"expression": "(async () => {" + helpers + "return String(await (" + expression + "));})()", "awaitPromise": true})
	if failure := answer["exceptionDetails"]; failure != nil {
		b.t.Fatal(expression, failure)
	}
	result, _ := answer["result"].(object)
	return fmt.Sprint(result["value"])
}

func (b *browser) expect(expression, want string) {
	b.t.Helper()
	if got := b.eval(expression); got != want {
		b.t.Errorf("%s\ngot  %.400s\nwant %s", expression, got, want)
	}
}

func (b *browser) press(keys ...string) {
	codes := object{"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "/": 191}
	for _, key := range keys {
		event := object{"type": "keyDown", "key": key, "windowsVirtualKeyCode": codes[key]}
		if key == "Enter" {
			event["text"] = "\r"
		}
		b.call("Input.dispatchKeyEvent", event)
		b.call("Input.dispatchKeyEvent", object{"type": "keyUp", "key": key, "windowsVirtualKeyCode": codes[key]})
	}
}

// fill replaces the text of the box that has the focus.
func (b *browser) fill(text string) {
	b.eval("document.activeElement.select()")
	b.call("Input.insertText", object{"text": text})
}

// tabTo presses Tab until an element of some kind has the focus.
func (b *browser) tabTo(selector string) {
	b.t.Helper()
	for range 60 {
		b.press("Tab")
		if b.eval(fmt.Sprintf("document.activeElement.matches(%q)", selector)) == "true" {
			return
		}
	}
	b.t.Fatalf("Tab does not lead to %s", selector)
}
