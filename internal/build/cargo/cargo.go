// Package cargo drives Cargo. Worker is the tool of a recipe's cargo key, and
// Run serves any tool that builds with Cargo.
package cargo

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/suite"
)

// A Request is one run of Cargo that builds programs.
type Request struct {
	Dir     string   // where Cargo runs, in the side's tree
	Args    []string // such as build --release, or bench --no-run
	Profile string   // the profile that Args choose, which is given line tables
}

// An Executable is a program that Cargo built.
type Executable struct {
	Path     string // in the site's work folder; Install puts it in the product
	Name     string // of its target
	Kinds    []string
	Manifest string // of its package
}

// Run runs Cargo with its target folder in the site's work folder, where it is kept for the next build.
func Run(ctx context.Context, site suite.Site, r Request) ([]Executable, error) {
	args := slices.Concat(r.Args, []string{"--target-dir", filepath.Join(site.Work, "target"), "--message-format=json-render-diagnostics"})
	profile := "CARGO_PROFILE_" + strings.ToUpper(strings.ReplaceAll(r.Profile, "-", "_"))
	var messages bytes.Buffer
	var said proc.Tail
	cmd := exec.Command("cargo", args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.Dir, &messages, &said
	cmd.Env = slices.Concat(site.Env, []string{"PWD=" + r.Dir, profile + "_DEBUG=limited", profile + "_STRIP=none"})
	if err := proc.Run(ctx, cmd); err != nil {
		return nil, fmt.Errorf("%w\n  $ cargo %s\n%s", err, strings.Join(r.Args, " "), said.Lines(30))
	}
	var built []Executable
	for line := range bytes.Lines(messages.Bytes()) {
		var message struct {
			Executable string
			Manifest   string `json:"manifest_path"`
			Target     struct {
				Name string
				Kind []string
			}
		}
		if json.Unmarshal(line, &message) == nil && message.Executable != "" {
			built = append(built, Executable{message.Executable, message.Target.Name, message.Target.Kind, message.Manifest})
		}
	}
	return built, nil
}

// Install copies the program to the site's product, under a name.
func (e Executable) Install(site suite.Site, name string) error {
	data, err := os.ReadFile(e.Path)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(site.Out, name), data, 0o755)
}

// A Worker is the suite.Tool that builds one binary with the release profile.
type Worker struct {
	Name   string // for messages
	Dir    string // the recipe's folder in the working tree
	Target string // the name of a binary, or the folder of a crate that has one
}

// Subject names the backend.
func (w Worker) Subject() string { return w.Name }

// Compiler returns rustc.
func (w Worker) Compiler() string { return "rustc" }

// Identity tells the tool from others.
func (w Worker) Identity() string { return "cargo " + w.Target }

// OwnHarness returns "", since both sides must run one worker.
func (w Worker) OwnHarness(string) string { return "" }

// Build builds the worker.
func (w Worker) Build(ctx context.Context, site suite.Site) (product suite.Product, err error) {
	product.Command = "cargo build --release --bin " + w.Target
	r := Request{Dir: site.Place(w.Dir), Args: []string{"build", "--release", "--bin", w.Target}, Profile: "release"}
	crate := filepath.Join(r.Dir, w.Target)
	if _, statErr := os.Stat(filepath.Join(crate, manifestName)); statErr == nil {
		joined, joinErr := join(site, crate)
		if joinErr != nil {
			return product, joinErr
		}
		defer func() { err = errors.Join(err, joined.leave()) }()
		product.Read = joined.read
		r.Args = slices.Concat([]string{"build", "--release", "--bins", "--manifest-path", filepath.Join(w.Target, manifestName)}, joined.args)
	}
	built, err := Run(ctx, site, r)
	if err != nil {
		return product, err
	}
	if len(built) != 1 {
		return product, fmt.Errorf("cargo built %d programs; set cargo to the name of one binary", len(built))
	}
	return product, built[0].Install(site, "worker")
}
