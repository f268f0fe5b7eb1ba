// Package excerpt keeps a bounded part of what a program prints.
package excerpt

import (
	"bytes"
	"fmt"
	"sync"
)

// Size is how much a [Buffer] keeps.
const Size = 16 << 10

// Buffer keeps the start and the end of what is written to it. A Go program
// that crashes says why first; most others say it last. It is safe for
// concurrent use.
type Buffer struct {
	mu         sync.Mutex
	head, tail []byte
	skipped    int64
}

// Write never fails.
func (b *Buffer) Write(p []byte) (int, error) {
	const half = Size / 2
	b.mu.Lock()
	defer b.mu.Unlock()
	n := min(half-len(b.head), len(p))
	b.head, b.tail = append(b.head, p[:n]...), append(b.tail, p[n:]...)
	if extra := len(b.tail) - half; extra > 0 {
		b.tail, b.skipped = b.tail[extra:], b.skipped+int64(extra)
	}
	return len(p), nil
}

// Bytes returns a copy of what is kept, with a line in place of the rest.
func (b *Buffer) Bytes() []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	text := bytes.Clone(b.head)
	if b.skipped > 0 {
		text = fmt.Appendf(text, "\n[%d bytes left out]\n", b.skipped)
	}
	return append(text, b.tail...)
}

// Of returns what a [Buffer] would keep of text.
func Of(text string) string {
	var b Buffer
	_, _ = b.Write([]byte(text))
	return string(b.Bytes())
}

// Quote words text as the end of an error message. No text gives "".
func Quote(introduction string, text []byte) string {
	if text = bytes.TrimRight(text, "\n"); len(text) == 0 {
		return ""
	}
	return fmt.Sprintf("; %s:\n%s", introduction, text)
}
