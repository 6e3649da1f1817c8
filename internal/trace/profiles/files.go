// Package profiles loads, saves and summarises profiles, whether they are
// pprof profiles or Callgrind files.
package profiles

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/host/files"
)

// An Input is an open profile or Callgrind file.
type Input struct {
	Name string
	*bufio.Reader
	file *os.File
}

// Open opens the file at path, or stdin if path is "-" and stdin is not nil.
func Open(path string, stdin io.Reader) (*Input, error) {
	const buffer = 256 << 10
	if path == "-" && stdin != nil {
		return &Input{Name: "standard input", Reader: bufio.NewReaderSize(stdin, buffer)}, nil
	}
	f, err := os.Open(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read %s: %w", path, pathErr.Err)
	}
	if info, err := f.Stat(); err == nil && info.IsDir() {
		f.Close()
		return nil, fmt.Errorf("%s is a folder; name the files in it", path)
	}
	return &Input{path, bufio.NewReaderSize(f, buffer), f}, nil
}

// Close closes the file.
func (in *Input) Close() {
	if in.file != nil {
		in.file.Close()
	}
}

// head returns the start of the input, unpacked, without consuming it.
func (in *Input) head() []byte {
	head, _ := in.Peek(4096)
	if z, err := gzip.NewReader(bytes.NewReader(head)); err == nil {
		head, _ = io.ReadAll(io.LimitReader(z, 4096))
	}
	return head
}

// IsPprof reports whether the input starts as a pprof profile does: with the
// tag of one of its fields, and with bytes that no text has.
func (in *Input) IsPprof() bool {
	head := in.head()
	if len(head) == 0 || !strings.Contains("\x0a\x12\x1a\x22\x2a\x32\x38\x40\x48\x50\x5a\x60\x68\x6a\x70", string(head[:1])) {
		return false
	}
	return bytes.ContainsFunc(head[:min(len(head), 32)], func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' })
}

var callgrindLine = regexp.MustCompile(`(?m)^(# callgrind format|events:|creator:|positions:|cmd:|desc:|==== NEW PROFILING FILE)`)

// Sniff reports whether the file at path looks like a pprof profile or a
// Callgrind file. It reads nothing from a pipe, and says false.
func Sniff(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	in, err := Open(path, nil)
	if err != nil {
		return false
	}
	defer in.Close()
	text, _ := io.ReadAll(files.Text(bytes.NewReader(in.head())))
	return in.IsPprof() || callgrindLine.Match(text)
}

// Load reads a pprof profile, or converts a Callgrind file. A conversion's
// comments say what is estimated or missing.
func Load(path string) (*profile.Profile, error) {
	in, err := Open(path, nil)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return in.Profile()
}

// maxProfile bounds an unpacked pprof profile, which is read whole.
const maxProfile = 1 << 30

// unpacked reads a pprof profile whole.
func (in *Input) unpacked() ([]byte, error) {
	magic, _ := in.Peek(1)
	packed := magic[0] == 0x1f
	if in.tooLarge(packed) {
		return nil, files.ErrTooLarge
	}
	if !packed {
		return files.ReadUpTo(in, maxProfile)
	}
	z, err := gzip.NewReader(in)
	if err != nil {
		return nil, err
	}
	return files.ReadUpTo(z, maxProfile)
}

// tooLarge measures a file without keeping any of it. A pipe cannot be read twice, so it passes.
func (in *Input) tooLarge(packed bool) bool {
	info, err := in.file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	// Deflate packs by this factor at best, so a small file needs no look.
	const bestRatio = 1032
	if !packed || info.Size() <= maxProfile/bestRatio {
		return info.Size() > maxProfile
	}
	z, err := gzip.NewReader(io.NewSectionReader(in.file, 0, info.Size()))
	if err != nil {
		return false
	}
	size, _ := io.CopyN(io.Discard, z, maxProfile+1)
	return size > maxProfile
}

// Profile is Load for an open input.
func (in *Input) Profile() (*profile.Profile, error) {
	if !in.IsPprof() {
		return ConvertWhole(in)
	}
	data, err := in.unpacked()
	if errors.Is(err, files.ErrTooLarge) {
		return nil, fmt.Errorf("%s: the profile unpacks to more than 1 GiB, which is the limit", in.Name)
	}
	var p *profile.Profile
	if err == nil {
		p, err = profile.ParseUncompressed(data)
	}
	if err == nil {
		err = p.CheckValid()
	}
	if err == nil && len(p.SampleType) == 0 {
		err = errors.New("it has no sample types")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: neither a Callgrind file nor a whole pprof profile: %w", in.Name, err)
	}
	dropPerCall(p)
	return p, nil
}

// Save writes p into the folder for results, under a name made of stem and a
// hash, and makes it the last profile. It returns the path.
func Save(dir, stem string, p *profile.Profile) (string, error) {
	path, err := Write(dir, stem, p)
	if err == nil {
		Remember(path)
	}
	return path, err
}

// Write is Save for one profile of many: it does not become the last profile.
func Write(dir, stem string, p *profile.Profile) (string, error) {
	var data bytes.Buffer
	// The default level takes several times as long, for a tenth less.
	z, _ := gzip.NewWriterLevel(&data, gzip.BestSpeed)
	if err := errors.Join(p.WriteUncompressed(z), z.Close()); err != nil {
		return "", err
	}
	return files.WriteUnique(dir, stem, ".pb.gz", data.Bytes())
}

func lastFile() (string, error) {
	dir, err := files.CacheDir()
	return filepath.Join(dir, "last-profile"), err
}

// Remember makes path the profile that attrib view opens by default. That is
// only a convenience, so a failure is not reported.
func Remember(path string) {
	path, err := filepath.Abs(path)
	if last, cacheErr := lastFile(); err == nil && cacheErr == nil {
		_ = files.Write(last, []byte(path))
	}
}

// Last returns the path of the profile that was written last.
func Last() (string, error) {
	last, err := lastFile()
	if err != nil {
		return "", err
	}
	path, err := os.ReadFile(last)
	if err != nil {
		return "", errors.New("no profile has been written yet.\nName a file, or make one with attrib case, record or convert")
	}
	if _, err := os.Stat(string(path)); err != nil {
		return "", fmt.Errorf("the last profile, %s, is gone.\nName a file", path)
	}
	return string(path), nil
}
