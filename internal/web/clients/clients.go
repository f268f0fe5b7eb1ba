// Package clients lets a node's web services act on the cluster with the rights of
// each request's user and no more, so that the namenode checks them as it does for
// any client. The requests of one user share connections.
package clients

import (
	"context"
	"strings"
	"sync"
	"time"

	"gofs/client"
	"gofs/internal/config"
	"gofs/internal/wire/auth"
)

const (
	// clientLife bounds how long a change of a user's groups goes unseen, since
	// they are looked up once for each client.
	clientLife = time.Minute
	// Past maxClients, a request gets a client that is closed after it.
	maxClients = 256
	// credentialLife outlasts any one transfer. The credential stays in this process.
	credentialLife = 365 * 24 * time.Hour
)

// Pool holds the clients of one service.
type Pool struct {
	keys     *auth.Keyring
	settings config.Config

	mu   sync.Mutex
	kept map[key]*Shared
}

type key struct {
	user, groups, namenodes string
	grant                   auth.Grant
	// A credential lasts no longer than the certificate that signed it.
	signer *auth.Certificate
}

// Shared is a user's way into the cluster, on loan.
type Shared struct {
	Files *client.Client
	// Cluster is for calls that Files does not make.
	Cluster config.Cluster

	connect sync.Once
	err     error

	// These are under the pool's lock. Being kept counts as a hold.
	holds  int
	expiry *time.Timer
}

// NewPool returns an empty pool.
func NewPool(keys *auth.Keyring, settings config.Config) *Pool {
	return &Pool{keys: keys, settings: settings, kept: map[key]*Shared{}}
}

// Borrow returns a client that can act only as user. It must be released.
func (p *Pool) Borrow(user auth.Peer, namenodes []string) (*Shared, error) {
	k := key{user.User, strings.Join(user.Groups, "\n"), strings.Join(namenodes, ","), user.Grant, p.keys.Certificate()}
	shared := p.hold(k)
	shared.connect.Do(func() {
		if user, shared.err = user.Claim(""); shared.err != nil {
			return
		}
		shared.Cluster = config.Cluster{Addrs: namenodes, Credential: p.keys.CredentialFor(user, credentialLife)}
		// Other requests wait for this too, so it must not end with this one.
		shared.Files, shared.err = client.Connect(context.Background(),
			client.WithCluster(shared.Cluster), client.WithUser(user.User), client.WithSettings(p.settings))
	})
	if shared.err != nil {
		p.forget(k, shared)
		p.Release(shared)
		return nil, shared.err
	}
	return shared, nil
}

func (p *Pool) hold(k key) *Shared {
	p.mu.Lock()
	defer p.mu.Unlock()
	shared := p.kept[k]
	if shared == nil {
		shared = new(Shared)
		if len(p.kept) < maxClients {
			p.kept[k], shared.holds = shared, 1
			shared.expiry = time.AfterFunc(clientLife, func() { p.forget(k, shared) })
		}
	}
	shared.holds++
	return shared
}

// Release ends a loan.
func (p *Pool) Release(shared *Shared) {
	p.mu.Lock()
	defer p.mu.Unlock()
	shared.letGo()
}

// forget lends a client no more. Those who have it keep it.
func (p *Pool) forget(k key, shared *Shared) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.kept[k] == shared {
		p.drop(k)
	}
}

// Close ends the connections, each once it has been released.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for k := range p.kept {
		p.drop(k)
	}
}

func (p *Pool) drop(k key) {
	p.kept[k].expiry.Stop()
	p.kept[k].letGo()
	delete(p.kept, k)
}

func (s *Shared) letGo() {
	if s.holds--; s.holds == 0 && s.Files != nil {
		_ = s.Files.Close() // never fails
	}
}
