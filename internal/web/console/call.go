package console

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strings"

	"gofs/client"
	"gofs/internal/config"
	"gofs/internal/fserr"
	"gofs/internal/web"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
)

// maxForm has room for a token with many groups.
const maxForm = 64 << 10

// call is one request whose user is known.
type call struct {
	console *Console
	ctx     context.Context
	query   url.Values
	files   *client.Client
	// These are the user's too, for the calls that files does not make.
	namenode   *ipc.Client
	credential *auth.Credential
	w          http.ResponseWriter
	r          *http.Request
}

// answer returns the reply to a call, or nil if it has sent one itself.
type answer func(*call) (reply any, err error)

// object is a JSON object, for replies that are too small to need a type.
type object = map[string]any

func (c *Console) handler(answer answer) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		reply, err := c.run(w, r, answer)
		status := http.StatusOK
		if err != nil {
			status, reply = statusOf(err), object{"error": explain(err)}
		}
		if reply != nil {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			// Files and logs hold any bytes. If sending fails, there is nobody to tell.
			_ = json.MarshalWrite(w, reply, jsontext.AllowInvalidUTF8(true))
		}
	}
}

func (c *Console) run(w http.ResponseWriter, r *http.Request, answer answer) (any, error) {
	user, err := c.identify(w, r)
	if err != nil {
		return nil, err
	}
	if user.Rank < auth.User { // the pool's credential would be worth more than its word
		return nil, web.Refuse(r, user, fmt.Errorf("%w: the console needs a token, even on a trusted network", web.ErrUnidentified))
	}
	held, err := c.clients.Borrow(user, []string{c.options.Addr})
	if err != nil {
		return nil, err
	}
	defer c.clients.Release(held)
	credential := held.Cluster.Credential
	namenode := ipc.NewClient(ipc.ClientConfig{Addrs: held.Cluster.Addrs, Credential: credential, Patience: config.FailoverPatience.Get(c.options.Settings)})
	defer namenode.Close()
	return answer(&call{console: c, ctx: r.Context(), query: r.URL.Query(), files: held.Files, namenode: namenode, credential: credential, w: w, r: r})
}

// identify also takes the token from a form. Only by posting one can a page start
// a download that carries the token outside its address.
func (c *Console) identify(w http.ResponseWriter, r *http.Request) (auth.Peer, error) {
	if r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/x-www-form-urlencoded" {
		return c.options.Server.Identify(r)
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxForm)
	token, err := auth.ParseToken(r.PostFormValue("token"))
	if err != nil {
		return auth.Peer{}, web.Refuse(r, auth.Peer{}, fmt.Errorf("%w: %w", web.ErrUnidentified, err))
	}
	return c.options.Server.IdentifyBy(r, token)
}

// atPath refuses a path that the client would take for some other.
func atPath(answer func(c *call, name string) (any, error)) answer {
	return func(c *call) (any, error) {
		name := c.query.Get("path")
		if !path.IsAbs(name) || name != path.Clean(name) {
			return nil, fserr.New(fserr.InvalidPath, "%q: a path must start with /, and have no empty name, . or ..", name)
		}
		return answer(c, name)
	}
}

func withFile(answer func(*call, *client.File) (any, error)) answer {
	return atPath(func(c *call, name string) (any, error) {
		file, err := c.files.Open(c.ctx, name)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }() // it was only read
		return answer(c, file)
	})
}

func (c *call) session() (any, error) {
	return object{"user": c.files.User(), "home": c.files.Home()}, nil
}

func statusOf(err error) int {
	is := func(target error) bool { return errors.Is(err, target) }
	switch {
	case is(web.ErrUnidentified):
		return http.StatusUnauthorized
	case is(fs.ErrPermission):
		return http.StatusForbidden
	case is(fs.ErrNotExist):
		return http.StatusNotFound
	case is(fs.ErrInvalid):
		return http.StatusBadRequest
	case is(ipc.ErrUnreachable), is(fserr.Standby), is(fserr.Retry), is(fserr.NoDatanodes):
		return http.StatusServiceUnavailable
	case fserr.KindOf(err) != fserr.Other:
		return http.StatusConflict
	}
	return http.StatusInternalServerError
}

// explain leaves out the preambles that mean nothing to the user, such as the client's operation.
func explain(err error) string {
	if failure, ok := errors.AsType[*fs.PathError](err); ok && fserr.KindOf(err) != fserr.Other {
		if cause, ok := errors.AsType[*fserr.Error](failure); ok {
			return cause.Message
		}
	}
	return strings.TrimPrefix(err.Error(), web.ErrUnidentified.Error()+": ")
}
