package localcluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"gofs/internal/config"
	"gofs/internal/durable"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
)

const (
	// removedFile says that the group has dropped this host's namenode.
	removedFile = "namenode-removed"
	// The clock is looked at this often, since a timer stands still while a machine sleeps.
	renewalCheck   = time.Second
	renewalTimeout = 30 * time.Second
)

// member keeps what a running host knows of its cluster fresh, and on disk.
type member struct {
	home   config.Home
	layout *config.Layout
	keys   *auth.Keyring
	log    *slog.Logger

	mu        sync.Mutex
	namenodes []string
}

func (c *Cluster) newMember(layout *config.Layout, log *slog.Logger) (m *member, err error) {
	m = &member{home: c.home, layout: layout, log: log}
	if m.namenodes, err = c.home.ReadNamenodes(); err != nil {
		return nil, err
	}
	certificate, err := c.home.ReadCertificate()
	if err != nil {
		return nil, err
	}
	if len(layout.Namenodes) == 0 {
		m.keys = auth.NewHostKeyring(certificate, nil)
		if expiry := certificate.Expiry(); time.Now().After(expiry) {
			return nil, fmt.Errorf("this host's certificate expired on %s; `gofs join` lets it back in with its data", expiry.Format(time.DateOnly))
		}
		return m, nil
	}
	secret, err := auth.LoadSecret(c.home.SecretFile())
	if err != nil {
		return nil, err
	}
	m.keys = auth.NewHostKeyring(certificate, secret)
	return m, m.renewIfDue(context.Background())
}

func (m *member) knownNamenodes() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.namenodes
}

func (m *member) learnNamenodes(addrs []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if addrs = slices.Sorted(slices.Values(addrs)); len(addrs) == 0 || slices.Equal(addrs, m.namenodes) {
		return
	}
	m.namenodes = addrs
	if err := m.home.WriteNamenodes(addrs); err != nil {
		m.log.Warn("cannot save the list of namenodes", "error", err)
	}
}

func (m *member) keepCertificate(ctx context.Context) {
	for {
		if err := m.renewIfDue(ctx); err != nil && ctx.Err() == nil {
			m.log.Warn("cannot renew this host's certificate yet", "expires", m.keys.Certificate().Expiry(), "error", err)
		}
		select {
		case <-time.After(renewalCheck):
		case <-ctx.Done():
			return
		}
	}
}

// renewIfDue changes the key as well, so that a copy of an old one runs out.
func (m *member) renewIfDue(ctx context.Context) error {
	if time.Now().Before(m.keys.Certificate().RenewAt()) {
		return nil
	}
	key := auth.NewKey()
	chain, err := m.certify(ctx, key)
	if err != nil {
		return err
	}
	certificate, err := key.Certified(chain)
	if err != nil {
		return err
	}
	m.keys.Renew(certificate)
	return durable.WriteFile(m.home.CertificateFile(), certificate.PEM())
}

// certify needs no other node on a namenode's host, so a cluster that has been off
// for long still starts.
func (m *member) certify(ctx context.Context, key auth.Key) ([][]byte, error) {
	if secret := m.keys.Secret(); secret != nil {
		return secret.Certify(key.Public(), m.keys.Certificate().Claims(), m.layout.Host.Names, config.CertificateLife.Get(m.layout.Settings))
	}
	ctx, cancel := context.WithTimeout(ctx, renewalTimeout)
	defer cancel()
	calls := ipc.NewClient(ipc.ClientConfig{Addrs: m.knownNamenodes(), Credential: m.keys.Credential(), Patience: renewalTimeout})
	defer calls.Close()
	reply, err := rpc.RenewCertificate.Call(ctx, calls, &gofspb.CertificateRequest{PublicKey: key.Public(), Names: m.layout.Host.Names})
	return reply.GetChain(), err
}

// dropNamenode gives up the secret, and leaves the rest to the next start.
func (m *member) dropNamenode() error {
	return errors.Join(durable.WriteFile(m.home.Path(removedFile), nil), os.Remove(m.home.SecretFile()))
}

// shedRemoved takes a namenode that has been dropped out of a host's layout.
func (c *Cluster) shedRemoved(layout *config.Layout) error {
	if _, err := os.Stat(c.home.Path(removedFile)); err != nil {
		return nil
	}
	if len(layout.Datanodes) == 0 {
		return errors.New("this host has been removed from its cluster; `gofs join` lets it back in")
	}
	former := nodesOf(layout)[:len(layout.Namenodes)]
	layout.Namenodes = nil
	if err := c.home.WriteLayout(layout); err != nil {
		return err
	}
	return c.replaceNamenode(former, nil)
}
