package main

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"gofs/internal/workload"
)

// dealerIDs counts those that orders name. Dealer 0 is none, and is not listed.
const dealerIDs = 9000

// input is a file that is generated from a fixed seed.
type input struct {
	name   string
	size   int64
	source func(size int64) workload.Source
	// linesPerFile, if set, makes it a directory of such files on a cluster.
	linesPerFile int
}

var (
	blob       = input{name: "blob", size: 1 << 30, source: workload.Noise}
	words      = input{name: "words", size: 540e6, source: workload.Words}
	fewWords   = input{name: "words", size: 100e6, source: workload.Words}
	smallFiles = input{name: "words", size: 10e6, source: workload.Words, linesPerFile: 11}
	oneLine    = input{name: "words", size: 1, source: workload.Words}
	orders     = input{name: "orders", size: 1e9, source: linesOf(appendOrder)}
	records    = input{name: "records", size: 1e9, source: linesOf(appendRecord)}
	dealers    = input{name: "dealers", source: func(int64) workload.Source { return writeDealers }}
)

func linesOf(line func([]byte, *rand.Rand) []byte) func(size int64) workload.Source {
	return func(size int64) workload.Source { return workload.Lines(size, line) }
}

func appendOrder(buf []byte, random *rand.Rand) []byte {
	province := 11 + random.Int64N(30)
	for _, field := range [...]int64{
		13e9 + random.Int64N(6e9), random.Int64N(dealerIDs), province * 10000, province*10000 + 100,
		1 + random.Int64N(30), 100 + random.Int64N(900),
	} {
		buf = append(strconv.AppendInt(buf, field, 10), '\t')
	}
	return buf[:len(buf)-1]
}

func dealerOf(order []byte) []byte {
	_, rest, _ := bytes.Cut(order, []byte("\t"))
	dealer, _, _ := bytes.Cut(rest, []byte("\t"))
	return dealer
}

const dealerPrefix = "Dealer "

func writeDealers(w io.Writer) error {
	var text []byte
	for id := 1; id < dealerIDs; id++ {
		text = fmt.Appendf(text, "%[1]d\t%[2]s%[1]d\n", id, dealerPrefix)
	}
	_, err := w.Write(text)
	return err
}

// appendRecord appends 99 random hexadecimal digits.
func appendRecord(buf []byte, random *rand.Rand) []byte {
	var raw [56]byte
	for word := range slices.Chunk(raw[:], 8) {
		binary.BigEndian.PutUint64(word, random.Uint64())
	}
	return hex.AppendEncode(buf, raw[:])[:len(buf)+99]
}

func (in input) fileName(t *turn) string { return fmt.Sprint(in.name, "-", t.scaled(in.size)) }

// local returns the path of the turn's share of the input.
func (in input) local(t *turn) (string, error) {
	return t.lab.generate(in.fileName(t), func(path string) error { return writeFile(path, in.source(t.scaled(in.size))) })
}

// scan gives a function the bytes of the turn's share, which it must not keep.
func (in input) scan(t *turn, look func(text []byte)) error {
	path, err := in.local(t)
	if err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	text, err := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return err
	}
	look(text)
	return unix.Munmap(text)
}

// tree is like a project's sources: most files are small, and a few are not.
func tree(t *turn) (string, error) {
	const perDirectory, meanSize = 10, 14_545 // 64 MB in all
	files := int(t.scaled(4400))
	return t.lab.generate(fmt.Sprint("tree-", files), func(root string) error {
		random := rand.New(rand.NewPCG(1, 2))
		for i := range files {
			dir := filepath.Join(root, strconv.Itoa(i/perDirectory/perDirectory), strconv.Itoa(i/perDirectory))
			size := int64(random.ExpFloat64() * random.ExpFloat64() * meanSize)
			if err := cmp.Or(os.MkdirAll(dir, 0o755), writeFile(filepath.Join(dir, strconv.Itoa(i)), workload.Noise(size))); err != nil {
				return err
			}
		}
		return nil
	})
}

// generate returns the path of an input, which it has written if it is missing.
func (l *lab) generate(name string, write func(path string) error) (string, error) {
	path := filepath.Join(l.inputs, name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	draft := path + ".draft"
	if err := cmp.Or(os.MkdirAll(l.inputs, 0o755), write(draft)); err != nil {
		return "", err
	}
	return path, os.Rename(draft, path)
}

func writeFile(path string, source workload.Source) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return cmp.Or(source(file), file.Close())
}

func fileSource(path string) workload.Source {
	return workload.Drain(func() (*os.File, error) { return os.Open(path) })
}
