package auth

import (
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"sync"
	"sync/atomic"
	"time"

	"gofs/internal/fserr"
	"gofs/proto/gofspb"
)

// localCertificateLife is that of a node which signs its own whenever it likes.
const localCertificateLife = 90 * 24 * time.Hour

// Keyring holds what one process's nodes prove themselves with, and what they
// check others by. It is safe for concurrent use.
type Keyring struct {
	secret *Secret // nil on a host that runs no namenode
	// joined says that the cluster spans hosts, each known by its certificate.
	joined      bool
	certificate atomic.Pointer[Certificate]
	web         atomic.Pointer[webCertificate]
	authority   func() []byte

	adopting sync.Mutex
	rules    atomic.Pointer[rules]
}

// NewKeyring returns the keyring of a node whose cluster is on one machine.
func NewKeyring(secret *Secret) *Keyring { return newKeyring(secret, nil) }

// NewHostKeyring returns the keyring of a host that has joined a cluster. Only
// one that runs a namenode has the secret.
func NewHostKeyring(certificate *Certificate, secret *Secret) *Keyring {
	return newKeyring(secret, certificate)
}

func newKeyring(secret *Secret, certificate *Certificate) *Keyring {
	k := &Keyring{secret: secret, joined: certificate != nil}
	k.certificate.Store(certificate)
	k.authority = sync.OnceValue(func() []byte { return k.Certificate().fingerprint() })
	k.rules.Store(k.newRules(nil))
	return k
}

// Secret returns nil on a host that runs no namenode.
func (k *Keyring) Secret() *Secret { return k.secret }

// Host returns the ID of the host, or 0 if the cluster is on one machine.
func (k *Keyring) Host() uint64 { return k.Credential().Claims().GetId() }

// Certificate returns the node's present certificate.
func (k *Keyring) Certificate() *Certificate {
	certificate := k.certificate.Load()
	if !k.joined && (certificate == nil || time.Now().After(certificate.RenewAt())) {
		certificate = must(k.secret.Certificate(&gofspb.Claims{Kind: gofspb.Claims_HOST, User: ProcessUser()}, nil, localCertificateLife))
		k.Renew(certificate)
	}
	return certificate
}

// Renew has new connections use another certificate. Open ones go on.
func (k *Keyring) Renew(certificate *Certificate) { k.certificate.Store(certificate) }

// Credential returns the credential of a [Node], which may do anything.
func (k *Keyring) Credential() *Credential {
	if !k.joined {
		return k.secret.Credential()
	}
	return &Credential{authority: k.authority(), host: k}
}

// CredentialFor returns a credential with the rights of a user and no more. It
// ends with the user's token, if there is one, and otherwise after life.
func (k *Keyring) CredentialFor(user Peer, life time.Duration) *Credential {
	claims := user.Claims(life)
	if !k.joined {
		return k.secret.credential(encode(claims))
	}
	return &Credential{authority: k.authority(), certificate: k.Certificate().issue(claims, &x509.Certificate{
		Subject: pkix.Name{CommonName: "gofs user"}, NotAfter: time.Now().Add(life),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})}
}

// Bearer returns who holds a token that was sent whole, as over HTTP.
func (k *Keyring) Bearer(token *Credential) (Peer, error) {
	rules, err := k.awaitRules(0)
	if err != nil {
		return Peer{}, err
	}
	if claims := token.Claims(); claims != nil && ed25519.Verify(rules.tokenKey(), token.claims, token.key) {
		return peerOf(claims), nil
	}
	return Peer{}, fserr.New(fserr.BadToken, "the token is not from this cluster")
}

// Seal returns a signature that only the cluster's namenodes can make.
func (k *Keyring) Seal(purpose string, parts ...[]byte) []byte {
	return mac(mac(k.secret.key, "seal"), purpose, parts...)
}

type webCertificate struct{ host, server *Certificate }

// WebTLS returns the configuration of an HTTPS server. Some browsers refuse a
// certificate that can sign others, as a host's can, so it gets one of its own.
func (k *Keyring) WebTLS() *tls.Config {
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		host, web := k.Certificate(), k.web.Load()
		if leaf := host.pair.Leaf; web == nil || web.host != host {
			web = &webCertificate{host, host.issue(nil, &x509.Certificate{
				Subject: pkix.Name{CommonName: "gofs web"}, NotAfter: leaf.NotAfter, DNSNames: leaf.DNSNames, IPAddresses: leaf.IPAddresses,
				KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
			})}
			k.web.Store(web)
		}
		return &web.server.pair, nil
	}}
}

// Names returns the DNS names that the host's certificate is for.
func (k *Keyring) Names() []string {
	if !k.joined {
		return nil
	}
	return k.Certificate().pair.Leaf.DNSNames
}
