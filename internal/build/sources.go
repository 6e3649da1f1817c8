package build

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/suite"
)

// projectFiles returns the absolute paths of the files that git tracks or
// would track. Without git it returns all but hidden and cache folders.
func (b *Builder) projectFiles(ctx context.Context) ([]string, error) {
	if b.listing != nil {
		return b.listing, nil
	}
	var err error
	b.listing, err = b.filesUnder(ctx, b.Root)
	return b.listing, err
}

func (b *Builder) filesUnder(ctx context.Context, root string) (paths []string, err error) {
	if b.Repo != nil {
		names, err := checkout.Files(ctx, root)
		for _, name := range names {
			paths = append(paths, filepath.Join(root, name))
		}
		return paths, err
	}
	err = filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || ctx.Err() != nil:
			return context.Cause(ctx)
		case d.IsDir() && path != root:
			if _, err := os.Stat(filepath.Join(path, "CACHEDIR.TAG")); err == nil || d.Name()[0] == '.' || d.Name() == "__pycache__" {
				return fs.SkipDir
			}
		case !d.IsDir() && d.Name()[0] != '.':
			paths = append(paths, path)
		}
		return nil
	})
	return paths, err
}

// matching returns the files that patterns name, from dir. A folder stands for all that it holds.
func matching(dir string, patterns []string) []string {
	var paths []string
	for _, pattern := range patterns {
		base, rest := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(pattern)))
		if !filepath.IsAbs(base) {
			base = filepath.Join(dir, base)
		}
		if info, err := os.Stat(filepath.Join(base, rest)); err == nil && info.IsDir() {
			base, rest = filepath.Join(base, rest), "**"
		}
		names, _ := doublestar.Glob(os.DirFS(base), rest, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
		for _, name := range names {
			if !slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return part == ".git" || part == ".attrib" }) {
				paths = append(paths, filepath.Join(base, name))
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// sources returns the files whose change means a new build.
func (b *Builder) sources(ctx context.Context, r suite.Recipe) ([]string, error) {
	if r.Tool != nil {
		return b.toolSources(ctx, r)
	}
	for key, patterns := range map[string][]string{"sources": r.Sources, "harness": r.Harness, "data": r.Data} {
		for _, pattern := range patterns {
			if len(matching(r.Dir, []string{pattern})) == 0 {
				b.log.Warn("the %s pattern %q matches no file under %s", key, pattern, r.Dir)
			}
		}
	}
	if len(matching(r.Dir, r.Sources)) > 0 {
		return matching(r.Dir, slices.Concat(r.Sources, r.Harness)), nil
	}
	return b.projectFiles(ctx)
}

var (
	kitLanguages = regexp.MustCompile(`\.(c|h|cc|cpp|cxx|hh|hpp|go|rs|py|lua)$`)
	kitUse       = regexp.MustCompile(`(?m)^\s*#\s*include\s*["<](.*/)?attrib\.h[">]|^\s*(import\s+)?(\S+\s+)?"\S*/attrib"\s*$|^package attrib$` +
		`|^\s*(pub\s+)?(mod|use)\s+(crate::)?attrib\b|^\s*(import|from)\s+attrib\b|require\s*\(?\s*["']attrib["']`)
)

// harness returns the files of the working tree that are laid over a commit:
// the harness, the data, and any copy of a kit.
func (b *Builder) harness(ctx context.Context, r suite.Recipe) ([]string, error) {
	all, err := b.projectFiles(ctx)
	if err != nil {
		return nil, err
	}
	laid := matching(r.Dir, slices.Concat(r.Harness, r.Data))
	for _, path := range all {
		name := filepath.Base(path)
		switch {
		case strings.HasPrefix(name, "attrib.") && kitLanguages.MatchString(name), isGoKit(path):
			laid = append(laid, path)
		case len(r.Harness) == 0 && kitLanguages.MatchString(name):
			if text, err := os.ReadFile(path); err == nil && strings.Contains(string(text), "attrib") && kitUse.Match(text) {
				laid = append(laid, path)
			}
		}
	}
	laid = slices.DeleteFunc(laid, func(path string) bool { _, ok := within(b.Root, path); return !ok })
	slices.Sort(laid)
	return slices.Compact(laid), nil
}

// relative returns paths from the project's root.
func (b *Builder) relative(paths []string) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		rel, _ := within(b.Root, path)
		names[i] = filepath.ToSlash(rel)
	}
	return names
}

// filesKey hashes the names and contents of files in the project; fresh reads them again.
func (b *Builder) filesKey(paths []string, fresh bool) (string, error) {
	return b.keyOf(b.relative(paths), paths, fresh)
}

func (b *Builder) keyOf(names, paths []string, fresh bool) (string, error) {
	parts := slices.Clone(names)
	for _, path := range paths {
		if _, known := b.hashes[path]; fresh || !known {
			hash, err := fileHash(path)
			if err != nil {
				return "", fmt.Errorf("cannot read a source: %w", err)
			}
			b.hashes[path] = hash
		}
		parts = append(parts, b.hashes[path])
	}
	return cache.Key(parts...), nil
}

func fileHash(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		target, _ := os.Readlink(path)
		return "link to " + target, nil
	}
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
		return "unreadable", nil // so no build reads it either
	} else if err != nil {
		return "", err
	}
	defer f.Close()
	h := sha256.New()
	_, err = io.Copy(h, f)
	return fmt.Sprintf("%x %t", h.Sum(nil), info.Mode()&0o100 != 0), err
}
