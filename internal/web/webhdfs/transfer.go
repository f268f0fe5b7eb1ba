package webhdfs

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"

	"gofs/client"
	"gofs/internal/fserr"
)

// The operations that move a file's bytes, which are the second of two steps.

// rangePiece is how much of a range is asked for at once.
const rangePiece = 1 << 20

// withFile opens the file for reading.
func (c *call) withFile(use func(*client.File) error) error {
	file, err := c.files.Open(c.ctx, c.path, client.PreferDatanode(c.node.Datanode.GetId()))
	if err != nil {
		return c.onlyFiles(err)
	}
	return errors.Join(use(file), file.Close())
}

// onlyFiles reports a directory as Hadoop does to one who would read it.
func (c *call) onlyFiles(err error) error {
	if errors.Is(err, fserr.IsDirectory) {
		return fserr.New(fserr.NotFound, "Path is not a file: %s", c.path)
	}
	return err
}

func (c *call) open() error {
	out := &download{w: c.w}
	err := c.withFile(func(file *client.File) error {
		if c.offset > file.Size() {
			return pastTheEnd{fmt.Errorf("%s: offset %d is past its end, at %d", c.path, c.offset, file.Size())}
		}
		out.length = min(c.length, file.Size()-c.offset)
		return copyRange(out, file, c.offset, out.length)
	})
	switch {
	case err == nil:
		out.start()
	case out.started:
		panic(http.ErrAbortHandler) // the client sees fewer bytes than it was promised
	}
	return err
}

func copyRange(w io.Writer, file *client.File, offset, length int64) error {
	if offset+length < file.Size() {
		// WriteTo would have a datanode send the rest of the block in vain.
		_, err := io.CopyBuffer(w, io.NewSectionReader(file, offset, length), make([]byte, min(length+1, rangePiece)))
		return err
	}
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return err
	}
	_, err := file.WriteTo(w)
	return err
}

// download holds its headers back until there is a byte to send, so that a file
// that cannot be read at all gets an error with the cause.
type download struct {
	w       http.ResponseWriter
	length  int64
	started bool
}

func (d *download) start() {
	if !d.started {
		d.started = true
		d.w.Header().Set("Content-Type", "application/octet-stream")
		d.w.Header().Set("Content-Disposition", "attachment")
		d.w.Header().Set("Content-Length", strconv.FormatInt(d.length, 10))
	}
}

func (d *download) Write(p []byte) (int, error) {
	d.start()
	return d.w.Write(p)
}

// checksum has one mode, since Java's client can read no other.
func (c *call) checksum() error {
	sum, err := c.files.Checksum(c.ctx, c.path, client.MD5MD5CRC)
	return c.reply("FileChecksum", object{"algorithm": sum.Algorithm, "bytes": hex.EncodeToString(sum.Bytes), "length": len(sum.Bytes)}, c.onlyFiles(err))
}

func (c *call) create() error {
	options, err := c.createOptions()
	if err != nil {
		return err
	}
	if c.r.Body == http.NoBody {
		err = c.files.WriteFile(c.ctx, c.path, nil, options...)
	} else {
		err = c.upload(c.files.Create(c.ctx, c.path, options...))
	}
	if err != nil {
		return err
	}
	c.w.Header().Set("Location", "hdfs://"+c.node.Namenodes()[0]+escapePath(c.path))
	sendEmpty(c.w, http.StatusCreated)
	return nil
}

func (c *call) createOptions() ([]client.CreateOption, error) {
	// The others are hints, or hold for every file here.
	flags, err := c.words("createflag", "CREATE", "OVERWRITE",
		"SYNC_BLOCK", "LAZY_PERSIST", "NO_LOCAL_WRITE", "NO_LOCAL_RACK", "IGNORE_CLIENT_LOCALITY", "SHOULD_REPLICATE")
	if err != nil {
		return nil, err
	}
	options := []client.CreateOption{client.Atomic(), client.MaskedMode(c.modes(0o666, c.node.Settings))}
	if here := c.node.Datanode; here != nil {
		options = append(options, client.NearDatanode(net.JoinHostPort(here.Host, strconv.Itoa(int(here.TransferPort)))))
	}
	if !c.overwrite && !slices.Contains(flags, "OVERWRITE") {
		options = append(options, client.Exclusive())
	} else if err := c.files.Access(c.ctx, c.path, 2); errors.Is(err, fserr.Permission) {
		return nil, err // an atomic file needs only the rights of a rename, but Hadoop asks for this one
	}
	if !c.createParent {
		options = append(options, client.NoParents())
	}
	if c.replication != unset {
		options = append(options, client.Replication(int(c.replication)))
	}
	if c.blockSize != unset {
		options = append(options, client.BlockSize(c.blockSize))
	}
	return options, nil
}

func (c *call) append() error { return c.done(c.upload(c.files.Append(c.ctx, c.path))) }

// upload writes the request's body to a file that has just been opened.
func (c *call) upload(file *client.Writer, err error) error {
	if err != nil {
		return err
	}
	if _, err := file.ReadFrom(c.r.Body); err != nil {
		return errors.Join(err, file.Abort())
	}
	return file.Close()
}
