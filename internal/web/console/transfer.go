package console

import (
	"errors"
	"io"
	"mime"
	"net/http"
	"path"
	"strconv"

	"gofs/client"
	"gofs/internal/display"
)

// readable fails as a download would, while the page can still say why.
func (c *call) readable(file *client.File) (any, error) {
	if _, err := file.ReadAt(make([]byte, 1), 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return object{}, nil
}

// download sends a file as an attachment of no type, which no browser renders.
func (c *call) download(file *client.File) (any, error) {
	header := c.w.Header()
	header.Set("Content-Type", "application/octet-stream")
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": display.Printable(path.Base(file.Name()))}))
	header.Set("Content-Length", strconv.FormatInt(file.Size(), 10))
	if _, err := file.WriteTo(c.w); err != nil {
		panic(http.ErrAbortHandler) // the browser sees fewer bytes than it was promised
	}
	return nil, nil
}

// writable fails as an upload would, before any byte is sent, and says whether the
// name is taken. The file that it begins never gets a name.
func (c *call) writable(name string) (any, error) {
	file, err := c.files.Create(c.ctx, name, client.Atomic(), client.NoParents())
	if err == nil {
		err = file.Abort()
	}
	if err != nil {
		return nil, err
	}
	exists, err := c.files.Exists(c.ctx, name)
	return object{"exists": exists}, err
}

// upload makes a file of the request's body, whole or not at all.
func (c *call) upload(name string) (any, error) {
	options := []client.CreateOption{client.Atomic(), client.NoParents()}
	if c.query.Get("replace") != "true" {
		options = append(options, client.Exclusive())
	}
	file, err := c.files.Create(c.ctx, name, options...)
	if err != nil {
		return nil, err
	}
	_, _ = file.ReadFrom(c.r.Body) // Close repeats its error
	return object{}, file.Close()
}
