package metastore

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"iter"
	"os"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"gofs/internal/durable"
	"gofs/namenode/kv"
	"gofs/proto/metapb"
)

const (
	// formatVersion covers the database, and the commands in the log beside it.
	formatVersion = 1
	// positionKey is in a table that no state machine may use.
	positionKey = "\x00position"
	// Growing the memory map would wait for every reader, so it starts out
	// larger than the file is likely to get. It costs address space only.
	mapSize     = 64 << 30
	lockTimeout = time.Second
	// appendFill packs the pages of tables whose keys only rise.
	appendFill = 0.95
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// seal returns value followed by a checksum of it and its key.
func seal(key, value []byte) []byte {
	sum := crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, value)
	return binary.BigEndian.AppendUint32(append(make([]byte, 0, len(value)+crc32.Size), value...), sum)
}

// unseal is the inverse of seal, if the checksum holds.
func unseal(key, sealed []byte) (value []byte, intact bool) {
	end := len(sealed) - crc32.Size
	if end < 0 {
		return nil, false
	}
	sum := crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, sealed[:end])
	return sealed[:end:end], sum == binary.BigEndian.Uint32(sealed[end:])
}

func boltOptions() *bolt.Options {
	return &bolt.Options{Timeout: lockTimeout, FreelistType: bolt.FreelistMapType}
}

// createBolt makes a database file whole or not at all: a power cut in the
// middle of bbolt's own first write can leave one that never opens.
func createBolt(path string, fill func(*bolt.DB) error) error {
	if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	temporary := path + ".new"
	if err := os.RemoveAll(temporary); err != nil {
		return err
	}
	db, err := bolt.Open(temporary, 0o600, boltOptions())
	if err != nil {
		return err
	}
	if err := errors.Join(fill(db), db.Close()); err != nil {
		return err
	}
	return durable.Rename(temporary, path)
}

// openDatabase opens a state file and reads how far it has come.
func openDatabase(path string) (*bolt.DB, *metapb.Position, error) {
	options := boltOptions()
	options.InitialMmapSize = mapSize
	db, err := bolt.Open(path, 0o600, options)
	if errors.Is(err, bolterrors.ErrTimeout) {
		err = errors.New("another process has it open")
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	var position *metapb.Position
	err = db.View(func(tx *bolt.Tx) (err error) {
		position, err = readPosition(tx)
		return err
	})
	if err != nil {
		return nil, nil, errors.Join(fmt.Errorf("%s: %w", path, err), db.Close())
	}
	return db, position, nil
}

func readPosition(tx *bolt.Tx) (*metapb.Position, error) {
	key := []byte(positionKey)
	table := tx.Bucket(key[:1])
	if table == nil {
		return nil, errors.New("not a gofs metadata file")
	}
	position := new(metapb.Position)
	value, intact := unseal(key, table.Get(key[1:]))
	if !intact || position.UnmarshalVT(value) != nil {
		return nil, errors.New("its header is damaged")
	}
	if position.Format > formatVersion {
		return nil, fmt.Errorf("it has format version %d, and this gofs reads up to %d; use a newer gofs", position.Format, formatVersion)
	}
	return position, nil
}

// writeChanges commits changes, and the position that they lead to, together.
func writeChanges(db *bolt.DB, changes *kv.Changes, position *metapb.Position) error {
	position.Format = formatVersion
	header, err := position.MarshalVT()
	if err != nil {
		return err
	}
	return db.Update(func(tx *bolt.Tx) error {
		var tables [256]*bolt.Bucket
		write := func(name string, value []byte) bool {
			key := []byte(name)
			table := tables[key[0]]
			if table == nil {
				if table, err = tx.CreateBucketIfNotExists(key[:1]); err != nil {
					return false
				}
				if kv.OnlyAppends(key[0]) {
					table.FillPercent = appendFill
				}
				tables[key[0]] = table
			}
			if value == nil {
				err = table.Delete(key[1:])
			} else {
				err = table.Put(key[1:], seal(key, value))
			}
			return err == nil
		}
		if write(positionKey, header) {
			changes.Scan(write)
		}
		return err
	})
}

// boltReader is a [kv.Reader] on one transaction. Each table is a bucket.
type boltReader struct {
	tx *bolt.Tx
	// damaged is told of damage just before the reader panics.
	damaged func(error)
	tables  []openTable
}

type openTable struct {
	name   byte
	bucket *bolt.Bucket
}

func (r *boltReader) table(name byte) *bolt.Bucket {
	for _, table := range r.tables {
		if table.name == name {
			return table.bucket
		}
	}
	bucket := r.tx.Bucket([]byte{name})
	r.tables = append(r.tables, openTable{name, bucket})
	return bucket
}

func (r *boltReader) Get(name string) []byte {
	defer r.stopOnPanic()
	key := []byte(name)
	table := r.table(key[0])
	if table == nil {
		return nil
	}
	sealed := table.Get(key[1:])
	if sealed == nil {
		return nil
	}
	return verified(key, sealed)
}

func (r *boltReader) Scan(prefix, from string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		var cursor *bolt.Cursor
		within, key := []byte(prefix[1:]), []byte(prefix[:1])
		next := func() (value []byte) {
			defer r.stopOnPanic()
			var rest, sealed []byte
			if cursor != nil {
				rest, sealed = cursor.Next()
			} else if table := r.table(prefix[0]); table != nil {
				cursor = table.Cursor()
				rest, sealed = cursor.Seek([]byte(prefix[1:] + from))
			}
			if rest == nil || !bytes.HasPrefix(rest, within) {
				return nil
			}
			key = append(key[:1], rest...)
			return verified(key, sealed)
		}
		for value := next(); value != nil && yield(string(key), value); {
			value = next()
		}
	}
}

func verified(key, sealed []byte) []byte {
	value, intact := unseal(key, sealed)
	if !intact {
		panic(fmt.Sprintf("the record %q fails its checksum", key))
	}
	return value
}

// stopOnPanic is deferred around each read: a panic is how bbolt, too, reports
// a damaged page.
func (r *boltReader) stopOnPanic() {
	if cause := recover(); cause != nil {
		err := fmt.Errorf("%s is damaged: %v", r.tx.DB().Path(), cause)
		r.damaged(err)
		panic(kv.Fatal{Err: err})
	}
}
