package namespace

import (
	"encoding/binary"
	"fmt"

	"gofs/internal/ids"
	"gofs/proto/hadooppb"
)

// The tables. Those whose keys only ever rise are in capitals: see kv.OnlyAppends.
const (
	superblockKey  = "superblock"
	policyKey      = "policy"
	grantsTable    = "g"
	inodesTable    = "I"
	entriesTable   = "e"
	xattrsTable    = "a"
	extentsTable   = "x"
	blocksTable    = "B"
	replicasTable  = "r"
	datanodesTable = "n"
	leasesTable    = "l"
	orphansTable   = "o"
	repairsTable   = "Q"
	deletionsTable = "d"
	resultsTable   = "c"
	receiptsTable  = "T"
)

// present is the value of a key that says all there is to say.
var present = []byte{1}

type integer interface{ ~int64 | ~uint64 }

func number[N integer](n N) string {
	var buf [8]byte
	binary.BigEndian.PutUint64(buf[:], uint64(n))
	return string(buf[:])
}

// numberAt reads the number that starts at byte offset of a key or value.
func numberAt[N integer, T string | []byte](text T, offset int) N {
	return N(binary.BigEndian.Uint64([]byte(text[offset : offset+8])))
}

// lastNumber reads the number that ends a key.
func lastNumber[N integer](key string) N { return numberAt[N](key, len(key)-8) }

func inodeKey(id int64) string                  { return inodesTable + number(id) }
func entriesOf(directory int64) string          { return entriesTable + number(directory) }
func xattrsOf(inode int64) string               { return xattrsTable + number(inode) }
func extentsOf(file int64) string               { return extentsTable + number(file) }
func blockKey(id int64) string                  { return blocksTable + number(id) }
func replicasOn(storage ids.Storage) string     { return replicasTable + number(storage) }
func deletionsOn(storage ids.Storage) string    { return deletionsTable + number(storage) }
func entryKey(dir int64, name string) string    { return entriesOf(dir) + name }
func extentKey(file int64, end int64) string    { return extentsOf(file) + number(end) }
func replicaKey(storage uint64, b int64) string { return replicasOn(ids.Storage(storage)) + number(b) }

func xattrKey(inode int64, x *hadooppb.Xattr) string { return xattrsOf(inode) + x.FullName() }

func deletionKey(storage uint64, block int64) string {
	return deletionsOn(ids.Storage(storage)) + number(block)
}

// entryValue marks directories, so that a walk of them loads no file's inode.
func entryValue(inode int64, isDirectory bool) []byte {
	value := []byte(number(inode))
	if isDirectory {
		value = append(value, 'd')
	}
	return value
}

func entryIsDirectory(value []byte) bool { return len(value) > 8 }

type record[T any] interface {
	*T
	MarshalVT() ([]byte, error)
	UnmarshalVT([]byte) error
}

// decode returns nil for a missing value.
func decode[T any, R record[T]](value []byte) *T {
	if value == nil {
		return nil
	}
	decoded := new(T)
	if err := R(decoded).UnmarshalVT(value); err != nil {
		panic(fmt.Sprintf("damaged %T in the namespace: %v", decoded, err))
	}
	return decoded
}

func encode[T any, R record[T]](r R) []byte {
	value, _ := r.MarshalVT() // fails only for a missing required field, which decoding has refused
	return value
}
