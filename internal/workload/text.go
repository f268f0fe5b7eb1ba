package workload

import (
	"bufio"
	"bytes"
	"io"
	"math"
	"math/rand/v2"
	"runtime"
	"strconv"
	"sync"
)

const (
	vocabulary   = 500_000
	wordsPerLine = 10
)

// Lines is whole lines that reach size bytes. Line appends one to buf, without its end.
func Lines(size int64, line func(buf []byte, random *rand.Rand) []byte) Source {
	return func(w io.Writer) error {
		random, buffered := rand.New(rand.NewPCG(1, 2)), bufio.NewWriterSize(w, 1<<20)
		for left := size; left > 0; {
			n, err := buffered.Write(append(line(buffered.AvailableBuffer(), random), '\n'))
			if err != nil {
				return err
			}
			left -= int64(n)
		}
		return buffered.Flush()
	}
}

// Words is text from half a million words, whose frequencies follow Zipf's law.
func Words(size int64) Source {
	return Lines(size, func(buf []byte, random *rand.Rand) []byte {
		for range wordsPerLine {
			rank := math.Exp(random.Float64() * math.Log(vocabulary))
			buf = append(appendWord(buf, uint64(rank)), ' ')
		}
		return buf[:len(buf)-1]
	})
}

// appendWord appends 5 to 11 letters. No two ranks share the first five, since
// the factor is prime to 26.
func appendWord(buf []byte, rank uint64) []byte {
	for n, left := rank*2_654_435_761, 5+rank%7; left > 0; n, left = n/26, left-1 {
		buf = append(buf, 'a'+byte(n%26))
	}
	return buf
}

// Counts is how often each key was seen.
type Counts map[string]*int64

// Add counts a key n times.
func (c Counts) Add(key []byte, n int64) {
	if count := c[string(key)]; count != nil {
		*count += n
	} else {
		c[string(key)] = new(n)
	}
}

// Digest is that of a job's output for these counts.
func (c Counts) Digest() (d Digest) {
	for key, count := range c {
		d.Add(strconv.AppendInt([]byte(key+"\t"), *count, 10))
	}
	return d
}

// CountLines is a counting job as a bare loop on every core. Count gets each line
// of text without its end.
func CountLines(text []byte, count func(line []byte, counts Counts)) Counts {
	var group sync.WaitGroup
	shares := make([]Counts, runtime.GOMAXPROCS(0))
	for i := range shares {
		end := len(text) / (len(shares) - i)
		end += bytes.IndexByte(text[end:], '\n') + 1
		share := text[:end]
		text, shares[i] = text[end:], Counts{}
		group.Go(func() {
			for line := range bytes.Lines(share) {
				count(line[:len(line)-1], shares[i])
			}
		})
	}
	group.Wait()
	for _, share := range shares[1:] {
		for key, count := range share {
			shares[0].Add([]byte(key), *count)
		}
	}
	return shares[0]
}

// CountWords counts a line of [Words], for [CountLines].
func CountWords(line []byte, counts Counts) {
	for word := range bytes.SplitSeq(line, []byte(" ")) {
		counts.Add(word, 1)
	}
}
