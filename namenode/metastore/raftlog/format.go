package raftlog

import (
	"bytes"
	"encoding/binary"
	"encoding/json/v2"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/hashicorp/raft"
)

const (
	magic         = "gofsraft"
	formatVersion = 1

	headerSize    = 29
	frameHeadSize = 12
	entryHeadSize = 13

	entriesKind = 'e'
	valuesKind  = 'v'
)

var (
	order      = binary.BigEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

func checksum(seed uint32, data []byte) uint32 { return crc32.Update(seed, castagnoli, data) }

// header is the start of a segment.
type header struct {
	Magic    [len(magic)]byte
	Version  uint32
	Salt     uint32
	First    uint64
	Restarts bool
}

func (h header) encode() []byte {
	h.Magic, h.Version = [len(magic)]byte([]byte(magic)), formatVersion
	buf, _ := binary.Append(nil, order, h) // all its fields have fixed sizes
	return order.AppendUint32(buf, checksum(0, buf))
}

func decodeHeader(buf []byte) (h header, err error) {
	if _, err := binary.Decode(buf, order, &h); err == nil && string(h.Magic[:]) == magic && h.Version > formatVersion {
		return h, fmt.Errorf("it has format version %d, and this gofs reads up to %d; use a newer gofs", h.Version, formatVersion)
	}
	if !bytes.HasPrefix(buf, h.encode()) {
		return h, errors.New("its header is damaged")
	}
	return h, nil
}

// values is what raft keeps beside its log: the term and the vote.
type values map[string][]byte

// frame is a body, behind room for the head that seal fills in.
type frame []byte

func newFrame(kind byte, size int) frame {
	return append(make(frame, frameHeadSize, frameHeadSize+1+size), kind)
}

func valuesFrame(v values) frame {
	text, _ := json.Marshal(v) // raft's keys are plain words
	return append(newFrame(valuesKind, len(text)), text...)
}

// entriesFrame leaves out the entries' times and extensions, which gofs does not use.
func entriesFrame(entries []*raft.Log) frame {
	size := 0
	for _, entry := range entries {
		size += entryHeadSize + len(entry.Data)
	}
	f := newFrame(entriesKind, size)
	for _, entry := range entries {
		f = order.AppendUint32(f, uint32(entryHeadSize-4+len(entry.Data)))
		f = order.AppendUint64(f, entry.Term)
		f = append(append(f, byte(entry.Type)), entry.Data...)
	}
	return f
}

func decodeEntry(index uint64, buf []byte) raft.Log {
	return raft.Log{Index: index, Term: order.Uint64(buf[4:]), Type: raft.LogType(buf[12]), Data: buf[entryHeadSize:]}
}

// seal makes f valid at one offset of one segment.
func (f frame) seal(salt uint32, offset int) frame {
	seed, body := salt^uint32(offset), f[frameHeadSize:]
	order.PutUint32(f, uint32(len(body)))
	order.PutUint32(f[4:], checksum(seed, body))
	order.PutUint32(f[8:], checksum(seed, f[:8]))
	return f
}

// frameAt returns the frame at an offset of a segment, or nil if there is no good one.
func frameAt(content []byte, salt uint32, offset int) frame {
	seed, rest := salt^uint32(offset), content[offset:]
	if len(rest) < frameHeadSize || order.Uint32(rest[8:]) != checksum(seed, rest[:8]) {
		return nil
	}
	end := frameHeadSize + int(order.Uint32(rest))
	if end == frameHeadSize || end > len(rest) || order.Uint32(rest[4:]) != checksum(seed, rest[frameHeadSize:end]) {
		return nil
	}
	return rest[:end]
}

// place is where an entry is. It has a sum of its own, so that it can be read without its frame.
type place struct {
	offset    int
	size, sum uint32
}

// index is what the frames of a segment add up to. It is kept in memory only.
type index struct {
	places    []place
	values    values
	last, end int // of the last frame
}

// add takes in the frame that is at the end.
func (x *index) add(f frame) error {
	x.last, x.end = x.end, x.end+len(f)
	kind, rest := f[frameHeadSize], f[frameHeadSize+1:]
	if kind == valuesKind {
		x.values = nil
		return json.Unmarshal(rest, &x.values)
	}
	for len(rest) >= entryHeadSize {
		size := 4 + int(order.Uint32(rest))
		if size < entryHeadSize || size > len(rest) {
			break
		}
		x.places = append(x.places, place{x.end - len(rest), uint32(size), checksum(0, rest[:size])})
		rest = rest[size:]
	}
	if kind != entriesKind || len(rest) > 0 {
		return errors.New("it is malformed")
	}
	return nil
}

// scan indexes a whole segment, and passes over what torn frames have left at its end.
func scan(content []byte, salt uint32) (x index, err error) {
	x.end = min(headerSize, len(content))
	for f := frameAt(content, salt, x.end); f != nil; f = frameAt(content, salt, x.end) {
		if err := x.add(f); err != nil {
			return x, fmt.Errorf("the frame at byte %d: %w", x.last, err)
		}
	}
	torn := len(bytes.TrimRight(content[x.end:], "\x00"))
	damaged := x.values == nil // the first frame was synced before the segment had its name
	for offset := x.end + 1; offset < x.end+torn && !damaged; offset++ {
		damaged = frameAt(content, salt, offset) != nil
	}
	if damaged {
		return x, fmt.Errorf("it is damaged at byte %d", x.end)
	}
	return x, nil
}
