package symbols

import (
	"bytes"
	"debug/elf"
	"encoding/hex"
	"hash/crc32"
	"path/filepath"
	"strconv"

	"github.com/attrib/attrib/internal/build/cache"
)

const debugRoot = "/usr/lib/debug"

// An image is an ELF file in memory.
type image struct {
	*elf.File
	data   []byte
	system bool // it was found by its build id
}

func openImage(path string) *image {
	data, err := mapFile(path)
	if err != nil {
		return nil
	}
	f, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return nil
	}
	return &image{File: f, data: data}
}

func (m *image) dwarfSection(name string) *elf.Section {
	for _, prefix := range []string{".debug_", ".zdebug_"} {
		if s := m.Section(prefix + name); s != nil && s.Type != elf.SHT_NOBITS {
			return s
		}
	}
	return nil
}

// bytes returns a section's contents, without a copy unless it is compressed.
func (m *image) bytes(s *elf.Section) []byte {
	if s == nil || s.Type == elf.SHT_NOBITS {
		return nil
	}
	size := uint64(len(m.data))
	if s.Flags&elf.SHF_COMPRESSED == 0 && s.Name[1] != 'z' && s.Offset <= size && s.Size <= size-s.Offset {
		return m.data[s.Offset : s.Offset+s.Size]
	}
	data, _ := s.Data()
	return data
}

// buildID returns the linker's hash of the file, or "".
func (m *image) buildID() string {
	// The note has three words and the name "GNU\0" before the id.
	if note := m.bytes(m.Section(".note.gnu.build-id")); len(note) > 17 {
		return hex.EncodeToString(note[16:])
	}
	return ""
}

var dwarfSections = []string{"abbrev", "info", "line", "ranges", "str", "addr", "line_str", "str_offsets", "rnglists"}

// dwarf returns the DWARF sections by name. The system's debug files are
// unpacked once, into the cache: nearly every profile needs libc's, and to
// unpack it takes longer than all the rest.
func (m *image) dwarf() map[string][]byte {
	sections := map[string][]byte{}
	read := func() (map[string][]byte, error) {
		for _, name := range dwarfSections {
			if data := m.bytes(m.dwarfSection(name)); len(data) > 0 {
				sections[name] = data
			}
		}
		return sections, nil
	}
	if m.system && m.dwarfSection("info").Flags&elf.SHF_COMPRESSED != 0 {
		dir, err := cache.Files(cache.Key("dwarf", m.buildID(), strconv.Itoa(len(m.data))), read)
		if err == nil && len(sections) == 0 {
			for _, name := range dwarfSections {
				sections[name], _ = mapFile(filepath.Join(dir, name))
			}
		}
	}
	if sections["info"] == nil {
		_, _ = read()
	}
	return sections
}

// findDebug returns the file with m's DWARF, looking where GDB does.
func findDebug(m *image, path string) *image {
	if m.dwarfSection("info") != nil {
		return m
	}
	if id := m.buildID(); id != "" {
		if d := openImage(filepath.Join(debugRoot, ".build-id", id[:2], id[2:]+".debug")); d != nil && d.dwarfSection("info") != nil {
			d.system = true
			return d
		}
	}
	link := m.bytes(m.Section(".gnu_debuglink"))
	name, _, ok := bytes.Cut(link, []byte{0})
	if !ok || len(link) < len(name)+5 {
		return nil
	}
	sum := m.ByteOrder.Uint32(link[len(link)-4:])
	dir := filepath.Dir(path)
	for _, dir := range []string{dir, filepath.Join(dir, ".debug"), filepath.Join(debugRoot, dir)} {
		if d := openImage(filepath.Join(dir, string(name))); d != nil && d.dwarfSection("info") != nil && crc32.ChecksumIEEE(d.data) == sum {
			return d
		}
	}
	return nil
}
