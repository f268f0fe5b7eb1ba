// Package webhdfs serves Hadoop's REST API, /webhdfs/v1/PATH?op=NAME.
//
// A request becomes calls of a [client.Client] that holds its caller's rights and
// no more, so the namenode checks permissions as it does for any client. A
// namenode sends the operations that move bytes on to a datanode, which identifies
// the caller afresh. That redirect has a token only if the caller's own URL had it.
// A caller whose token is in a header is sent back to the namenode instead.
package webhdfs

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"

	"gofs/client"
	"gofs/internal/config"
	"gofs/internal/fserr"
	"gofs/internal/web"
	"gofs/internal/web/clients"
	"gofs/internal/wire/auth"
	"gofs/proto/gofspb"
)

const prefix = "/webhdfs/v1"

// Options configure a [Service].
type Options struct {
	Server   *web.Server
	Keys     *auth.Keyring
	Settings config.Config
	// Namenodes is asked again at each request.
	Namenodes func() []string
	// Datanode is the node that the service runs in, or nil in a namenode.
	Datanode *gofspb.Datanode
}

// Service is WebHDFS on one node.
type Service struct {
	options Options
	clients *clients.Pool
}

// Add adds WebHDFS to a node's HTTP server. Close it once that has stopped.
func Add(options Options) *Service {
	s := &Service{options: options, clients: clients.NewPool(options.Keys, options.Settings)}
	options.Server.Handle("webhdfs", s)
	return s
}

// Close ends the service's connections to the cluster.
func (s *Service) Close() { s.clients.Close() }

// call is one request whose caller is known.
type call struct {
	params
	ctx   context.Context
	path  string
	files *client.Client
	node  *Options
	w     http.ResponseWriter
	r     *http.Request
}

func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := &call{ctx: r.Context(), node: &s.options, w: w, r: r}
	var badParams error
	c.params, badParams = parseParams(r.URL.RawQuery) // one of them may be the token
	peer, err := c.identify()
	if err != nil {
		sendError(w, err)
		return
	}
	defer outlastBody(w, r)()
	if badParams != nil {
		sendError(w, badParams)
	} else if err := s.answer(c, peer); err != nil {
		sendError(w, err)
	}
}

// outlastBody returns a function that reads what is left of a body after the
// reply has gone. Most clients send all before they listen, and a hang-up would
// show them a broken pipe in place of the redirect or the error.
func outlastBody(w http.ResponseWriter, r *http.Request) func() {
	if r.Body == http.NoBody {
		return func() {}
	}
	conn := http.NewResponseController(w)
	_ = conn.EnableFullDuplex() // HTTP/1 has it
	return func() {
		_ = conn.Flush() // if the client is gone, so is its body
		if _, err := io.Copy(io.Discard, r.Body); err != nil {
			panic(http.ErrAbortHandler) // what comes next is not a request
		}
	}
}

func (s *Service) answer(c *call, peer auth.Peer) (err error) {
	if c.path, err = parsePath(c.r.URL.Path); err != nil {
		return err
	}
	op, err := findOperation(c.r.Method, c.op)
	if err != nil {
		return err
	}
	actor, err := c.actor(peer)
	if err != nil {
		return web.Refuse(c.r, peer, err)
	}
	held, err := s.clients.Borrow(actor, s.options.Namenodes())
	if err != nil {
		return err
	}
	defer s.clients.Release(held)
	c.files = held.Files

	if op.place != nil && s.options.Datanode == nil && !c.isSecondStep() {
		return c.redirect(op.place)
	}
	return op.run(c)
}

func parsePath(requested string) (string, error) {
	name, found := strings.CutPrefix(requested, prefix)
	if !found || name != "" && name[0] != '/' {
		return "", badRequest("WebHDFS is under " + prefix + "/")
	}
	if name == "" {
		return "/", nil
	}
	return name, checkPath(name)
}

// checkPath refuses what the client would resolve to some other path.
func checkPath(name string) error {
	elements := strings.Split(name, "/")
	if !strings.HasPrefix(name, "/") || slices.Contains(elements, ".") || slices.Contains(elements, "..") {
		return fserr.New(fserr.InvalidPath, "%q: a path must start with /, and cannot pass through . or ..", name)
	}
	return nil
}
