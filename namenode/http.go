package namenode

import (
	"context"
	"errors"
	"net"

	"gofs/internal/web"
	"gofs/internal/wire/listen"
)

// HTTP returns the HTTP server, to which services may be added before Run.
func (s *Server) HTTP() *web.Server { return s.http }

func (s *Server) newHTTP(port *listen.Port) *web.Server {
	host, _, _ := net.SplitHostPort(s.options.Advertise) // raft has been given it as an address
	return web.NewServer(web.Options{Host: host, Keys: s.options.Keys, Port: port, Ready: func() error {
		if s.store.Leader().ID == "" {
			return errors.New("no leader")
		}
		return nil
	}})
}

// httpAddress returns where others reach the HTTP port, if there is one.
func (s *Server) httpAddress() string {
	if s.options.HTTP == nil {
		return ""
	}
	host, port, _ := net.SplitHostPort(s.options.HTTP.Addr().String())
	if !net.ParseIP(host).IsLoopback() {
		host, _, _ = net.SplitHostPort(s.options.Advertise)
	}
	return net.JoinHostPort(host, port)
}

func (s *Server) serveHTTP(ctx context.Context) {
	if s.options.HTTP != nil {
		s.http.Serve(ctx, s.options.HTTP)
	}
}
