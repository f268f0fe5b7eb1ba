package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"gofs/internal/wire/auth"
)

// ErrUnidentified marks a request that nobody is known to be behind.
var ErrUnidentified = errors.New("the caller is not identified")

// Identify returns who has sent a request: the holder of its bearer token, or else
// whoever a stock client would be taken for. A browser needs a token, since it
// sends whatever any page tells it to.
func (s *Server) Identify(r *http.Request) (auth.Peer, error) {
	text, found := BearerToken(r)
	if !found {
		return s.IdentifyBy(r, nil)
	}
	token, err := auth.ParseToken(text)
	if err != nil {
		return auth.Peer{}, Refuse(r, auth.Peer{}, fmt.Errorf("%w: %w", ErrUnidentified, err))
	}
	return s.IdentifyBy(r, token)
}

// BearerToken returns the unchecked text of the token in a request's header.
func BearerToken(r *http.Request) (text string, found bool) {
	scheme, text, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return text, strings.EqualFold(scheme, "Bearer")
}

// IdentifyBy is [Server.Identify] for a request whose token, if any, has been found already.
func (s *Server) IdentifyBy(r *http.Request, token *auth.Credential) (auth.Peer, error) {
	peer, err := s.identify(r, token)
	if err == nil {
		err = s.options.Keys.Check(peer)
	}
	if err == nil && peer.Rank < auth.Believed {
		err = errors.New("it needs a user's token, unless it runs on the node's own Linux host")
	}
	if err != nil {
		return auth.Peer{}, Refuse(r, auth.Peer{}, fmt.Errorf("%w: %w", ErrUnidentified, err))
	}
	if err := connOf(r).visit.Recognize(peer); err != nil {
		return auth.Peer{}, Refuse(r, peer, err)
	}
	return peer, nil
}

// Refuse records in the audit log that a request has been turned away, and returns
// the cause. It leaves out the query, which may hold a token.
func Refuse(r *http.Request, peer auth.Peer, cause error) error {
	connOf(r).visit.Refuse(peer, r.Method, cause, r.URL.Path)
	return cause
}

func (s *Server) identify(r *http.Request, token *auth.Credential) (auth.Peer, error) {
	if !s.goesBy(r.Host) {
		return auth.Peer{}, fmt.Errorf("this node does not go by the name %q; use %s", r.Host, s.options.Host)
	}
	if origin := r.Header.Get("Origin"); origin != "" && origin != Scheme(r)+"://"+r.Host {
		return auth.Peer{}, errors.New("its Origin is another site")
	}
	if sign := signOfBrowser(r.Header); sign != "" && token == nil {
		return auth.Peer{}, fmt.Errorf("its %s header is that of a web browser, which needs a token; `gofs ui` signs one in", sign)
	}
	stock := connOf(r).stockPeer()
	if token == nil {
		if stock.Rank == auth.Stranger && Scheme(r) == "https" {
			return auth.Peer{}, nil
		}
		return stock, nil
	}
	peer, err := s.options.Keys.Bearer(token)
	if Scheme(r) == "http" {
		peer.Exposed = stock.Exposed
	}
	return peer, err
}

// goesBy refuses the names that a page's own DNS could point at this node, which
// would make the node part of that page's site. A relay may change the port.
func (s *Server) goesBy(authority string) bool {
	host := (&url.URL{Host: authority}).Hostname()
	if ip, err := netip.ParseAddr(host); err == nil {
		return !ip.Unmap().IsUnspecified() // it reaches loopback, but browsers do not treat it so
	}
	names := slices.Concat(s.options.Keys.Names(), []string{"localhost", s.options.Host})
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(host, name) })
}

// signOfBrowser returns the name of a header that gives a browser away, or "".
//
// No one of them is enough. An image or a link has no Origin, and Sec-Fetch-*
// goes only to loopback and HTTPS addresses. A page that changes its User-Agent
// must first ask for leave, with an Origin. Referer and Sec-Fetch-Mode are no
// sign: Go's and Node's clients send them.
func signOfBrowser(header http.Header) string {
	for _, name := range []string{"Origin", "Sec-Fetch-Site", "Sec-Fetch-Dest"} {
		if len(header.Values(name)) > 0 {
			return name
		}
	}
	if strings.HasPrefix(header.Get("User-Agent"), "Mozilla/") {
		return "User-Agent"
	}
	return ""
}
