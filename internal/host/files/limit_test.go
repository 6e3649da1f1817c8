package files

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
)

func TestReadUpTo(t *testing.T) {
	for _, size := range []int{0, 1, 4096, 4097, 100_000} {
		text := strings.Repeat("0123456789", size)[:size]
		if got, err := ReadUpTo(iotest.HalfReader(strings.NewReader(text)), int64(size)); string(got) != text || err != nil {
			t.Errorf("%d bytes: got %d, %v", size, len(got), err)
		}
		if _, err := ReadUpTo(strings.NewReader(text+"x"), int64(size)); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%d bytes and one more: %v", size, err)
		}
	}
	if _, err := ReadUpTo(iotest.ErrReader(io.ErrUnexpectedEOF), 9); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a stream that is cut short: %v", err)
	}
}

func TestLargeFileIsNotRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "large")
	if err := os.WriteFile(path, []byte("0123456789"), 0o644); err != nil {
		t.Fatal(err)
	}
	f, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	_, err = ReadTextUpTo(f, 9)
	if at, _ := f.Seek(0, io.SeekCurrent); at != 0 || !errors.Is(err, ErrTooLarge) {
		t.Errorf("read %d bytes, and got %v", at, err)
	}
}
