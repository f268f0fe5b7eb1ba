package auth

import (
	"cmp"
	"math"
	"net"
	"net/netip"
	"os"
	"os/user"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"gofs/internal/fserr"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
)

// Rank says how far a peer is trusted. A protocol names the least that it serves.
type Rank int32

// The ranks. The numbers cross the network.
const (
	Stranger Rank = iota // nothing is known of it
	Invited              // holds a join secret
	Believed             // is on a trusted network: may use files under any name
	User                 // known to be one user
	Owner                // the OS user that runs the node, or root: may claim any name
	Node                 // is a host of the cluster, or holds its secret
)

// Peer is what is known of the other end of a connection.
type Peer struct {
	Rank Rank
	User string
	// Groups are those of its credential, or those that [Peer.Claim] has looked up.
	Groups []string
	Grant  Grant
	// Exposed is the address of a peer on another host whose traffic is not encrypted.
	Exposed netip.Addr
	// Token is the block token that the peer has proved it holds, if any.
	Token *hadooppb.Token
}

// Grant is what a peer's rights rest on, and so what can end them. Any part may be 0.
type Grant struct {
	// ID, IssuedMs and ExpiresMs are those of its token.
	ID                  uint64
	IssuedMs, ExpiresMs int64
	// Host is the host that it is, or that vouches for it.
	Host uint64
}

// heirID returns the ID for a token that is to be revoked along with the grant.
func (g Grant) heirID() uint64 { return cmp.Or(g.ID, g.Host) }

func (g Grant) expiryWithin(life time.Duration) int64 {
	return min(time.Now().Add(life).UnixMilli(), cmp.Or(g.ExpiresMs, math.MaxInt64))
}

func peerOf(claims *gofspb.Claims) Peer {
	peer := Peer{Rank: User, User: claims.User, Groups: claims.Groups, Grant: Grant{ID: claims.Id, IssuedMs: claims.IssuedMs, ExpiresMs: claims.ExpiresMs}}
	if claims.Kind != gofspb.Claims_USER {
		peer.Rank = Invited
	}
	return peer
}

// Claims returns those of a credential that acts as the peer for life, or until its own ends.
func (p Peer) Claims(life time.Duration) *gofspb.Claims {
	return &gofspb.Claims{
		User: p.User, Groups: p.Groups, Id: p.Grant.heirID(), IssuedMs: p.Grant.IssuedMs, ExpiresMs: p.Grant.expiryWithin(life),
	}
}

// Claim is [Peer.As], and looks up the groups of that name on this host, unless
// the peer's credential has settled them.
func (p Peer) Claim(name string) (Peer, error) {
	if p.Token != nil {
		return p, nil
	}
	p, err := p.As(name)
	if err == nil && p.Grant.ExpiresMs == 0 {
		p.Groups = groupsOf(p.User)
	}
	return p, err
}

// As lets the peer act under name, if it may. No name means its own.
func (p Peer) As(name string) (Peer, error) {
	switch {
	case p.Rank == Stranger:
		return Peer{}, fserr.New(fserr.Permission,
			"Permission denied: a client needs a token, unless it runs on the node's own Linux host; see `gofs token --help`")
	case name == "" && p.User == "" && p.Rank == Believed:
		return Peer{}, fserr.New(fserr.Permission, "Permission denied: a client without a token must give a user's name")
	case name == "" || name == p.User:
		return p, nil
	case p.Rank < Owner && p.Rank != Believed:
		return Peer{}, fserr.New(fserr.Permission,
			"Permission denied: user %q may not act as %q; only the cluster's owner may", p.User, name)
	case !IsName(name):
		return Peer{}, fserr.New(fserr.Permission, "Permission denied: a user's name is printable text of at most %d bytes", MaxName)
	}
	p.User = name
	return p, nil
}

// MaxName is the length in bytes of the longest name of a user or group.
const MaxName = 255

// IsName says whether text can be the name of a user or group.
func IsName(text string) bool {
	return len(text) <= MaxName && utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

// ProcessUser returns the name of the OS user that runs this process.
var ProcessUser = sync.OnceValue(func() string { return nameOf(os.Getuid()) })

// nameOf asks the user database alone: $USER is anyone's to set.
func nameOf(uid int) string {
	id := strconv.Itoa(uid)
	if account, err := user.LookupId(id); err == nil {
		return account.Username
	}
	return id
}

func groupsOf(name string) []string {
	account, err := user.Lookup(name)
	if err != nil {
		return nil
	}
	gids, _ := account.GroupIds() // no groups is the safe answer to an error
	var groups []string
	for _, gid := range gids {
		if group, err := user.LookupGroupId(gid); err == nil {
			groups = append(groups, group.Name)
		}
	}
	return groups
}

// SocketPeer identifies the other end of conn by the owner of its socket.
func SocketPeer(conn net.Conn) Peer {
	local, isTCP := conn.LocalAddr().(*net.TCPAddr)
	remote, _ := conn.RemoteAddr().(*net.TCPAddr)
	if !isTCP {
		return Peer{}
	}
	uid, found := socketOwner(remote.AddrPort(), local.AddrPort())
	switch {
	case !found:
		return Peer{}
	case uid == 0 || uid == os.Getuid():
		return Peer{Rank: Owner, User: nameOf(uid)}
	default:
		return Peer{Rank: User, User: nameOf(uid)}
	}
}
