package auth

import (
	"encoding/binary"
	"math/bits"
)

// Hadoop's "writable" encoding has a number of its own. One below 128 is a byte.
// Any other is a mark, which says how many bytes follow, and then those, highest
// first. Text and bytes are a number, their length, and then themselves.
// Tokens hold no negative numbers, so those are left out.
const (
	oneByteLimit = 128
	// lengthMark less the mark is the number of bytes that follow.
	lengthMark = 0x90
)

func appendNumber(buf []byte, n uint64) []byte {
	if n < oneByteLimit {
		return append(buf, byte(n))
	}
	length := (bits.Len64(n) + 7) / 8
	return append(append(buf, byte(lengthMark-length)), binary.BigEndian.AppendUint64(nil, n)[8-length:]...)
}

func appendFields(buf []byte, fields ...[]byte) []byte {
	for _, field := range fields {
		buf = append(appendNumber(buf, uint64(len(field))), field...)
	}
	return buf
}

// writableReader reads only zeros and nils once it has met a fault.
type writableReader struct {
	rest   []byte
	broken bool
}

func (r *writableReader) take(length uint64) (taken []byte) {
	if r.broken = r.broken || length > uint64(len(r.rest)); !r.broken {
		taken, r.rest = r.rest[:length], r.rest[length:]
	}
	return taken
}

func (r *writableReader) number() (n uint64) {
	mark := r.take(1)
	switch {
	case r.broken:
		return 0
	case mark[0] < oneByteLimit:
		return uint64(mark[0])
	}
	length := lengthMark - int(mark[0])
	r.broken = length < 1 || length > 8
	for _, b := range r.take(uint64(length)) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (r *writableReader) field() []byte { return r.take(r.number()) }
