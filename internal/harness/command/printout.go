package command

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"strings"
	"sync"
	"unicode/utf8"
)

// longestText is the most output that is compared as text, which lets a difference be shown.
const longestText = 1 << 20

// A printout takes a command's standard output, of any size, and makes a result of it.
type printout struct {
	mu    sync.Mutex
	start []byte
	size  int
	hash  hash.Hash
}

func newPrintout() *printout { return &printout{hash: sha256.New()} }

func (p *printout) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.start = append(p.start, data[:min(len(data), longestText-len(p.start))]...)
	p.size += len(data)
	return p.hash.Write(data)
}

func (p *printout) result() map[string]string {
	p.mu.Lock()
	defer p.mu.Unlock()
	text := string(p.start)
	if p.size > longestText || !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		text = fmt.Sprintf("%d bytes, SHA-256 %x", p.size, p.hash.Sum(nil))
	}
	return map[string]string{"text": text}
}
