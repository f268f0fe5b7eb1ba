// Package web is the HTTP server of a namenode or datanode.
//
// It holds what every service on that port shares: health checks, bounds on what
// a client may cost, headers that keep a browser from running a reply, and
// [Server.Identify], which says who is calling. Services are added from outside,
// as protocols are to the RPC server, so a node knows nothing of them.
package web

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"gofs/internal/config"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/listen"
)

const (
	// maxHeaderBytes has room for the two longest paths, with every byte escaped.
	maxHeaderBytes = 256 << 10
	headerTimeout  = 10 * time.Second
)

// inertHeaders keep a browser from running, framing, embedding or keeping a reply.
var inertHeaders = map[string]string{
	"Cache-Control":                "no-store",
	"Content-Security-Policy":      "sandbox; default-src 'none'; frame-ancestors 'none'",
	"Cross-Origin-Resource-Policy": "same-origin",
	"X-Content-Type-Options":       "nosniff",
}

// Options configure a [Server].
type Options struct {
	// Host is the name or address that the node advertises.
	Host string
	Keys *auth.Keyring
	Port *listen.Port
	// Ready says why the node is of no use for now, or nil.
	Ready func() error
}

// Server is one node's HTTP server.
type Server struct {
	options  Options
	idle     time.Duration
	services map[string]http.Handler
}

// NewServer returns a server that answers /healthz and /readyz. They reveal
// nothing, so they ask for no identity.
func NewServer(options Options) *Server {
	s := &Server{options: options, idle: config.HTTPIdleTimeout.Get(options.Port.Settings)}
	s.services = map[string]http.Handler{"healthz": check(func() error { return nil }), "readyz": check(options.Ready)}
	return s
}

func check(failure func() error) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if err := failure(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	}
}

// Handle adds a service, before Serve, for the paths whose first element is name.
// It gets them as they were sent: [http.ServeMux] would tidy some by a redirect,
// which a WebHDFS client would take for the way to a datanode.
func (s *Server) Handle(name string, service http.Handler) { s.services[name] = service }

// Port returns the port that the server was made for.
func (s *Server) Port() *listen.Port { return s.options.Port }

// Serve answers requests until ctx ends, and returns when all have ended.
func (s *Server) Serve(ctx context.Context, listener net.Listener) {
	var connections sync.WaitGroup
	defer connections.Wait()
	server := &http.Server{
		Handler:        http.HandlerFunc(s.route),
		MaxHeaderBytes: maxHeaderBytes, ReadHeaderTimeout: min(headerTimeout, s.idle), IdleTimeout: s.idle,
		ErrorLog:    slog.NewLogLogger(s.options.Port.Log.Handler(), slog.LevelWarn),
		BaseContext: func(net.Listener) context.Context { return ctx },
		ConnContext: withConn,
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				connections.Add(1)
			case http.StateClosed, http.StateHijacked:
				connections.Done()
			}
		},
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.Serve(eitherListener{listener, s.options.Port, s.options.Keys, s.options.Keys.WebTLS()}); ctx.Err() == nil {
		s.options.Port.Log.Error("the HTTP port has stopped", "error", err)
	}
}

func (s *Server) route(w http.ResponseWriter, r *http.Request) {
	for name, value := range inertHeaders {
		w.Header().Set(name, value)
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	service, found := s.services[name]
	if !found {
		service = http.NotFoundHandler()
	}
	serveImpatiently(service, w, r, s.idle)
}
