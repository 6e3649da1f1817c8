package checkout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/attrib/attrib/internal/host/proc"
)

// Diff follows lines from the commit from to the commit to or, if to is empty,
// to the working tree, untracked files included. The files in laid are those
// that Overlay put over from: their lines stay where they are, and are not edits.
func (r *Repo) Diff(ctx context.Context, from, to string, laid []string) (*LineMap, error) {
	changes, err := diff(ctx, r.git(), r.Root, from, to)
	if err != nil {
		return nil, err
	}
	overlaid := map[string]bool{}
	for _, name := range laid {
		overlaid[name] = true
	}
	return newLineMap(slices.DeleteFunc(changes, func(c *change) bool { return overlaid[c.from] || overlaid[c.to] })), nil
}

// Text returns a file as a commit has it, looking into submodules.
func (r *Repo) Text(ctx context.Context, commit, name string) (string, error) {
	return text(ctx, r.git(), r.Root, commit, name)
}

func text(ctx context.Context, g git, today, commit, name string) (string, error) {
	content, err := g.run(ctx, "cat-file", "blob", commit+":"+name)
	if !refused(err) {
		return content, err
	}
	modules, _ := submodules(ctx, g, commit)
	for _, module := range modules {
		if rest, ok := strings.CutPrefix(name, module.path+"/"); ok {
			inner := filepath.Join(today, module.path)
			holder, err := module.holder(ctx, g, inner)
			if err != nil {
				return "", err
			}
			return text(ctx, holder, inner, module.commit, rest)
		}
	}
	return "", err
}

// Plumbing commands ignore the user's diff settings. White space is ignored so
// that a line which was only indented stays itself.
var diffOptions = []string{
	"--patch", "--unified=0", "--find-renames", "--histogram", "--ignore-all-space", "--text",
	"--ignore-submodules=all", "--no-prefix",
}

func diff(ctx context.Context, g git, today, from, to string) ([]*change, error) {
	var patch string
	var err error
	if to == "" {
		patch, err = workingPatch(ctx, g, from)
	} else {
		patch, err = g.run(ctx, slices.Concat([]string{"diff-tree", "-r"}, diffOptions, []string{from, to, "--"})...)
	}
	if err != nil {
		return nil, err
	}
	changes, err := parsePatch(patch)
	if err != nil {
		return nil, err
	}
	inner, err := diffSubmodules(ctx, g, today, from, to)
	return append(changes, inner...), err
}

// workingPatch compares a commit with the working tree. Git sees a renamed file
// only if its new name is in the index, so the untracked files are announced in
// a copy of the index, with an object folder of its own.
func workingPatch(ctx context.Context, g git, from string) (string, error) {
	dir, err := proc.Scratch()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	index, err := g.gitPath(ctx, "index")
	if err != nil {
		return "", err
	}
	objects, err := g.gitPath(ctx, "objects")
	if err != nil {
		return "", err
	}
	copied := filepath.Join(dir, "index")
	if err := copyIndex(index, copied); err != nil && !errors.Is(err, os.ErrNotExist) {
		return "", err
	}
	g = g.with("GIT_INDEX_FILE="+copied, "GIT_OBJECT_DIRECTORY="+dir, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+quote(objects))
	// A file that cannot be added costs no more than a rename that goes unseen.
	_, _ = g.run(ctx, "add", "--intent-to-add", "--ignore-errors", ".")
	return g.run(ctx, slices.Concat([]string{"diff-index"}, diffOptions, []string{from, "--"})...)
}

// copyIndex keeps the time of writing, by which git knows which entries were
// made too soon after an edit to be trusted.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, data, 0o600); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

func diffSubmodules(ctx context.Context, g git, today, from, to string) ([]*change, error) {
	modules, err := submodules(ctx, g, from)
	if err != nil {
		return nil, err
	}
	later := map[string]string{}
	if to != "" {
		modules, err := submodules(ctx, g, to)
		if err != nil {
			return nil, err
		}
		for _, module := range modules {
			later[module.path] = module.commit
		}
	}
	var all []*change
	for _, module := range modules {
		inner, target := filepath.Join(today, module.path), later[module.path]
		if target == module.commit || to != "" && target == "" || to == "" && !isRepository(inner) {
			continue
		}
		holder, err := module.holder(ctx, g, inner)
		if errors.Is(err, errAbsent) {
			continue
		} else if err != nil {
			return nil, err
		}
		if to == "" && holder.dir != inner {
			continue
		}
		changes, err := diff(ctx, holder, inner, module.commit, target)
		if err != nil {
			return nil, err
		}
		for _, c := range changes {
			for _, name := range []*string{&c.from, &c.to} {
				if *name != "" {
					*name = module.path + "/" + *name
				}
			}
		}
		all = append(all, changes...)
	}
	return all, nil
}

var hunkHeader = regexp.MustCompile(`^@@ -(\d{1,9})(,0)?[,\d]* \+(\d{1,9})(,0)?[,\d]* @@`)

// parsePatch reads git's patches that have no context and no prefixes.
func parsePatch(patch string) ([]*change, error) {
	var changes []*change
	file := &change{}
	var current *hunk
	for line := range strings.SplitSeq(patch, "\n") {
		switch {
		case strings.HasPrefix(line, "diff --git "):
			file, current = &change{}, nil
			changes = append(changes, file)
		case strings.HasPrefix(line, "@@"):
			m := hunkHeader.FindStringSubmatch(line)
			if m == nil {
				return nil, fmt.Errorf("cannot read git's diff at %q", line)
			}
			current = &hunk{oldStart: hunkStart(m[1], m[2]), newStart: hunkStart(m[3], m[4])}
			file.hunks = append(file.hunks, current)
		case current == nil:
			file.readHeader(line)
		case strings.HasPrefix(line, "-"):
			current.removed = append(current.removed, line[1:])
		case strings.HasPrefix(line, "+"):
			current.added = append(current.added, line[1:])
		}
	}
	return changes, nil
}

// hunkStart allows for git numbering an empty range by the line before it.
func hunkStart(number, empty string) int {
	start, _ := strconv.Atoi(number)
	if empty != "" {
		start++
	}
	return start
}

func (c *change) readHeader(line string) {
	for prefix, field := range map[string]*string{"--- ": &c.from, "rename from ": &c.from, "+++ ": &c.to, "rename to ": &c.to} {
		name, ok := strings.CutPrefix(line, prefix)
		if !ok || name == "/dev/null" {
			continue
		}
		// A tab follows a name that has a space.
		*field = strings.TrimSuffix(name, "\t")
		if unquoted, err := strconv.Unquote(*field); err == nil && name[0] == '"' {
			*field = unquoted
		}
	}
}
