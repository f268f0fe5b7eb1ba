package webhdfs

import (
	"errors"

	"gofs/internal/fserr"
	"gofs/internal/web"
	"gofs/internal/wire/auth"
)

// tokenParam is where Hadoop's clients put a token. It outweighs any other sign of who calls.
const tokenParam = "delegation"

func (c *call) identify() (auth.Peer, error) {
	text := c.query.Get(tokenParam)
	if text == "" {
		return c.node.Server.Identify(c.r)
	}
	token, err := auth.ParseDelegation(text)
	if err != nil {
		return auth.Peer{}, web.Refuse(c.r, auth.Peer{}, err)
	}
	peer, err := c.node.Server.IdentifyBy(c.r, token)
	// Of a reply with status 401, Java would show no reason.
	if reason, ok := errors.AsType[*fserr.Error](err); ok {
		return auth.Peer{}, reason
	}
	return peer, err
}

// isBearer says whether the caller's token is in a header, which curl and most
// others keep only if a redirect stays on the same host and port.
func (c *call) isBearer() bool {
	_, found := web.BearerToken(c.r)
	return found && c.query.Get(tokenParam) == ""
}

// actor applies the names that a request claims.
func (c *call) actor(peer auth.Peer) (auth.Peer, error) {
	peer, err := peer.As(c.query.Get("user.name"))
	if err != nil {
		return auth.Peer{}, err
	}
	return peer.As(c.query.Get("doas"))
}
