package files

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
)

// ErrTooLarge is the error of an input that is past its limit.
var ErrTooLarge = errors.New("the input is too large")

// ReadUpTo reads all of r, unless it has more than limit bytes. A file is refused
// by its size. A stream takes no more memory than the limit before it is refused,
// where io.ReadAll would take twice that.
func ReadUpTo(r io.Reader, limit int64) ([]byte, error) { return readUpTo(r, fileSize(r), limit) }

// ReadTextUpTo is ReadUpTo through Text.
func ReadTextUpTo(r io.Reader, limit int64) ([]byte, error) {
	return readUpTo(Text(r), fileSize(r), limit)
}

// fileSize returns 0 unless r is a regular file.
func fileSize(r io.Reader) int64 {
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return info.Size()
		}
	}
	return 0
}

func readUpTo(r io.Reader, size, limit int64) ([]byte, error) {
	if size > limit {
		return nil, ErrTooLarge
	}
	const least, most = 4 << 10, 16 << 20
	var pieces [][]byte
	total := int64(0)
	// The first piece has room for a whole file and its end, so that nothing is copied.
	for room := size + least; ; room = min(2*room, most) {
		piece, err := fill(r, make([]byte, room))
		total += int64(len(piece))
		pieces = append(pieces, piece)
		switch {
		case total > limit:
			return nil, ErrTooLarge
		case errors.Is(err, io.EOF) && len(pieces) == 1:
			return piece, nil
		case errors.Is(err, io.EOF):
			return bytes.Join(pieces, nil), nil
		case err != nil:
			return nil, err
		}
	}
}

// fill differs from io.ReadFull in that an end of input stays apart from the
// io.ErrUnexpectedEOF of a gzip stream that was cut short.
func fill(r io.Reader, buffer []byte) ([]byte, error) {
	filled := 0
	for filled < len(buffer) {
		n, err := r.Read(buffer[filled:])
		filled += n
		if err != nil {
			return buffer[:filled], err
		}
	}
	return buffer, nil
}
