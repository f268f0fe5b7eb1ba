package auth

import (
	"context"
	"crypto/ed25519"
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"gofs/internal/fserr"
	"gofs/proto/gofspb"
)

// charterWait is how long a datanode holds a caller for news from the namenodes.
// It spans a few heartbeats.
const charterWait = 3 * time.Second

// rules are a policy in the form in which it is consulted. They never change.
type rules struct {
	policy   *gofspb.Policy
	revoked  map[uint64]bool
	networks map[netip.Prefix]bool // whether each is trusted
	blockKey []byte                // nil until a datanode has been told it
	tokenKey func() ed25519.PublicKey
	// current ends when newer rules replace these.
	current context.Context
	replace context.CancelFunc
}

func (k *Keyring) newRules(charter *gofspb.Charter) *rules {
	r := &rules{policy: charter.GetPolicy(), revoked: map[uint64]bool{}, networks: map[netip.Prefix]bool{}}
	r.current, r.replace = context.WithCancel(context.Background())
	if k.secret != nil {
		r.blockKey = mac(k.secret.key, "block key", binary.BigEndian.AppendUint32(nil, r.policy.GetGeneration()))
		r.tokenKey = func() ed25519.PublicKey { return k.secret.tokenKey().Public().(ed25519.PublicKey) }
	} else if len(charter.GetTokenKey()) == ed25519.PublicKeySize {
		r.blockKey, r.tokenKey = charter.BlockKey, func() ed25519.PublicKey { return charter.TokenKey }
	}
	for _, revocation := range r.policy.GetRevoked() {
		r.revoked[revocation.Id] = true
	}
	for _, network := range r.policy.GetNetworks() {
		if prefix, err := netip.ParsePrefix(network.Prefix); err == nil {
			r.networks[prefix] = network.Trusted
		}
	}
	return r
}

// Adopt makes the node enforce a charter, unless it has a later one. A holder of
// the secret needs only the policy in it.
func (k *Keyring) Adopt(charter *gofspb.Charter) {
	k.adopting.Lock()
	defer k.adopting.Unlock()
	if old := k.rules.Load(); charter.GetPolicy().GetVersion() > old.policy.GetVersion() {
		k.rules.Store(k.newRules(charter))
		old.replace()
	}
}

// Policy returns what the node enforces, which is nil before it has adopted any.
func (k *Keyring) Policy() *gofspb.Policy { return k.rules.Load().policy }

// CharterFor returns what a namenode tells a datanode. It checks that one again, since
// a host that was removed during its call must not get the key which replaces its own.
func (k *Keyring) CharterFor(datanode Peer) (*gofspb.Charter, error) {
	r := k.rules.Load()
	if err := r.check(datanode); err != nil {
		return nil, err
	}
	return &gofspb.Charter{Policy: r.policy, BlockKey: r.blockKey, TokenKey: r.tokenKey()}, nil
}

// awaitRules returns rules of at least a generation. A datanode gets them with a
// heartbeat, which a caller may have overtaken.
func (k *Keyring) awaitRules(generation uint32) (*rules, error) {
	var giveUp <-chan time.Time
	for {
		r := k.rules.Load()
		if r.blockKey != nil && r.policy.GetGeneration() >= generation {
			return r, nil
		}
		if giveUp == nil {
			giveUp = time.After(charterWait)
		}
		select {
		case <-r.current.Done():
		case <-giveUp:
			return nil, fserr.New(fserr.BadToken, "this datanode cannot check that, since no namenode has given it the key")
		}
	}
}

// Check returns an error unless the peer is still let in.
func (k *Keyring) Check(p Peer) error { return k.rules.Load().check(p) }

func (r *rules) check(p Peer) error {
	grant := p.Grant
	void, what := r.policy.GetTokensVoidMs(), "token"
	if p.Rank == Invited {
		void, what = r.policy.GetInvitationsVoidMs(), "join secret"
	}
	switch {
	case r.revoked[grant.Host]:
		return errRemoved
	case grant.ExpiresMs != 0 && time.Now().UnixMilli() > grant.ExpiresMs:
		return fserr.New(fserr.BadToken, "the %s has expired", what)
	case r.revoked[grant.ID], grant.IssuedMs != 0 && grant.IssuedMs <= void:
		return fserr.New(fserr.BadToken, "the %s has been revoked", what)
	case !p.Exposed.IsValid():
		return nil
	}
	if listed, trusted := r.network(p.Exposed); !listed || p.Rank == Believed && !trusted {
		return fserr.New(fserr.Permission, "Permission denied: %s"+unlistedText, p.Exposed)
	}
	return nil
}

const unlistedText = " may not connect without TLS; use `gofs login` or HTTPS, or have the operator run `gofs admin allow-network`"

// Unlisted says whether a node has refused a stock client for its network, and what
// address it saw.
func Unlisted(err error) (addr netip.Addr, unlisted bool) {
	before, unlisted := strings.CutSuffix(err.Error(), unlistedText)
	addr, err = netip.ParseAddr(before[strings.LastIndex(before, " ")+1:])
	return addr, unlisted && err == nil
}

var errRemoved = fserr.New(fserr.Permission, "Permission denied: the host has been removed from the cluster")

// IsRemoved says whether a node has refused ours because its host has been removed.
func IsRemoved(err error) bool {
	refusal, ok := errors.AsType[*fserr.Error](err)
	return ok && refusal.Error() == errRemoved.Error()
}

// network lets the narrowest entry decide, so that part of a trusted network can need tokens.
func (r *rules) network(addr netip.Addr) (listed, trusted bool) {
	narrowest := -1
	for prefix, trust := range r.networks {
		if prefix.Contains(addr) && prefix.Bits() > narrowest {
			narrowest, trusted = prefix.Bits(), trust
		}
	}
	return narrowest >= 0, trusted
}

// AwaitBar returns when a change of policy has barred the peer, or ctx ends.
func (k *Keyring) AwaitBar(ctx context.Context, p Peer) {
	for {
		r := k.rules.Load()
		if r.check(p) != nil {
			return
		}
		select {
		case <-r.current.Done():
		case <-ctx.Done():
			return
		}
	}
}

// IsCoder says whether the operator lets a user submit their own code.
func (k *Keyring) IsCoder(user string) bool { return slices.Contains(k.Policy().GetCoders(), user) }

// StockPeer identifies the other end of an unencrypted connection that has given no proof.
func (k *Keyring) StockPeer(conn net.Conn) Peer {
	if onOneHost(conn) {
		return SocketPeer(conn)
	}
	peer := Peer{Exposed: AddrOf(conn.RemoteAddr())}
	if r, err := k.awaitRules(0); err == nil {
		if _, trusted := r.network(peer.Exposed); trusted {
			peer.Rank = Believed
		}
	}
	return peer
}

func onOneHost(conn net.Conn) bool {
	remote := AddrOf(conn.RemoteAddr())
	return remote.IsLoopback() || remote == AddrOf(conn.LocalAddr())
}

// AddrOf returns the IP address of one end of a TCP connection.
func AddrOf(addr net.Addr) netip.Addr {
	tcp, _ := addr.(*net.TCPAddr)
	return tcp.AddrPort().Addr().Unmap().WithZone("")
}
