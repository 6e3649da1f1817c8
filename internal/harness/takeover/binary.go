package takeover

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Holds reports whether a program has any of the texts among the names of its symbols, or its constants.
func Holds(path string, texts ...string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	for _, section := range file.Sections {
		// A linker script, such as that of a code layout, may give the constants a longer name.
		if section.Type != elf.SHT_STRTAB && !strings.HasPrefix(section.Name, ".rodata") {
			continue
		}
		data, _ := section.Data()
		if slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(data, []byte(text)) }) {
			return true
		}
	}
	return false
}

// Stripped reports whether a program lacks its table of symbols.
func Stripped(path string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return file.Section(".symtab") == nil
}

// checkPreloadable refuses a program that would ignore the library, and run all its benchmarks.
func checkPreloadable(path string) error {
	file, err := elf.Open(path)
	if err != nil {
		return fmt.Errorf("%s is not a Linux binary.\nHave run name the benchmark program itself, and give its variables with env", path)
	}
	defer file.Close()
	imported, _ := file.ImportedSymbols()
	if !slices.ContainsFunc(imported, func(s elf.ImportedSymbol) bool { return s.Name == "__libc_start_main" && s.Version != "" }) {
		return errors.New("the program does not load glibc, so attrib cannot preload its library.\nLink it without -static; the framework itself may stay a static library")
	}
	return nil
}
