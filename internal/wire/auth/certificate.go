package auth

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"time"

	"gofs/proto/gofspb"
)

// clockSkew is how far behind the issuer's clock another host's may be.
const clockSkew = 24 * time.Hour

// Certificate is a private key and the chain that vouches for it. There are three
// levels: the authority signs hosts, and a host signs the users that its tasks
// and its web server act as. So removing a host voids all that it has signed.
type Certificate struct {
	pair tls.Certificate // the chain ends with the authority
}

// Key is the private key of a certificate that has yet to be signed.
type Key struct{ private *ecdsa.PrivateKey }

// NewKey returns a random key. Its curve is the one that browsers accept.
func NewKey() Key { return Key{must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))} }

// Public returns what a signer needs of the key.
func (k Key) Public() []byte { return must(k.private.PublicKey.Bytes()) }

// Certified joins the key to the chain that was issued for it.
func (k Key) Certified(chain [][]byte) (*Certificate, error) {
	return ParseCertificate((&Certificate{tls.Certificate{Certificate: chain, PrivateKey: k.private}}).PEM())
}

// newAuthority makes the same key and name from the same seed, so every namenode
// is the authority, and there is nothing more to store or back up.
func newAuthority(seed []byte) *Certificate {
	key, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), seed)
	if err != nil { // one seed in four billion is past the curve's order
		return newAuthority(mac(seed, "again"))
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: fmt.Sprintf("gofs cluster %.4x", sha256.Sum256(Key{key}.Public()))},
		NotBefore: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), NotAfter: time.Date(2120, 1, 1, 0, 0, 0, 0, time.UTC),
		IsCA: true, BasicConstraintsValid: true, MaxPathLen: 1, KeyUsage: x509.KeyUsageCertSign,
	}
	root := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	return must(Key{key}.Certified([][]byte{root}))
}

// Certify signs the key of a host, which goes by names. The result is for [Key.Certified].
func (s *Secret) Certify(publicKey []byte, host *gofspb.Claims, names []string, life time.Duration) ([][]byte, error) {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "gofs host " + FormatID(host.Id)}, NotAfter: time.Now().Add(life),
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		KeyUsage:    x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign, IsCA: true, MaxPathLenZero: true,
	}
	for _, name := range slices.Concat(names, []string{"localhost", "127.0.0.1", "::1"}) {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	return s.authority().sign(publicKey, host, template)
}

// Certificate is [Secret.Certify] for a new key.
func (s *Secret) Certificate(host *gofspb.Claims, names []string, life time.Duration) (*Certificate, error) {
	key := NewKey()
	chain, err := s.Certify(key.Public(), host, names, life)
	if err != nil {
		return nil, err
	}
	return key.Certified(chain)
}

// issue returns a certificate under c, for a new key.
func (c *Certificate) issue(claims *gofspb.Claims, template *x509.Certificate) *Certificate {
	key := NewKey()
	return must(key.Certified(must(c.sign(key.Public(), claims, template))))
}

func (c *Certificate) sign(publicKey []byte, claims *gofspb.Claims, template *x509.Certificate) ([][]byte, error) {
	key, err := ecdsa.ParseUncompressedPublicKey(elliptic.P256(), publicKey)
	if err != nil {
		return nil, err
	}
	template.NotBefore, template.BasicConstraintsValid = time.Now().Add(-clockSkew), true
	if claims != nil {
		template.URIs = []*url.URL{{Scheme: "gofs", Opaque: base64.RawURLEncoding.EncodeToString(encode(claims))}}
	}
	leaf, err := x509.CreateCertificate(rand.Reader, template, c.pair.Leaf, key, c.pair.PrivateKey)
	return append([][]byte{leaf}, c.pair.Certificate...), err
}

// ParseCertificate is the inverse of [Certificate.PEM].
func ParseCertificate(text []byte) (*Certificate, error) {
	pair, err := tls.X509KeyPair(text, text)
	if err == nil {
		_, err = x509.ParseCertificate(pair.Certificate[len(pair.Certificate)-1])
	}
	if err != nil {
		return nil, err
	}
	return &Certificate{pair}, nil
}

// PEM returns the chain and the private key.
func (c *Certificate) PEM() []byte {
	var text []byte
	for _, link := range c.pair.Certificate {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: link})...)
	}
	return append(text, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(c.pair.PrivateKey))})...)
}

// Claims returns what the certificate says of its holder.
func (c *Certificate) Claims() *gofspb.Claims { return claimsIn(c.pair.Leaf) }

// Expiry returns when the certificate ends.
func (c *Certificate) Expiry() time.Time { return c.pair.Leaf.NotAfter }

// RenewAt returns when a third of the certificate's life is over.
func (c *Certificate) RenewAt() time.Time {
	issued := c.pair.Leaf.NotBefore.Add(clockSkew)
	return issued.Add(c.Expiry().Sub(issued) / 3)
}

func (c *Certificate) root() []byte { return c.pair.Certificate[len(c.pair.Certificate)-1] }

// AuthorityPEM returns the certificate that browsers and curl must be told to trust.
func (c *Certificate) AuthorityPEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.root()})
}

// fingerprint names the authority.
func (c *Certificate) fingerprint() []byte {
	return fingerprintOf(must(x509.ParseCertificate(c.root())))
}

func fingerprintOf(root *x509.Certificate) []byte {
	sum := sha256.Sum256(root.RawSubjectPublicKeyInfo)
	return sum[:]
}

// claimsIn returns nil for a certificate that has none.
func claimsIn(certificate *x509.Certificate) *gofspb.Claims {
	if len(certificate.URIs) == 0 {
		return nil
	}
	encoded, err := base64.RawURLEncoding.DecodeString(certificate.URIs[0].Opaque)
	claims := new(gofspb.Claims)
	if err != nil || claims.UnmarshalVT(encoded) != nil {
		return nil
	}
	return claims
}

var errForeign = errors.New("the certificate is not from this cluster's authority")

// certifiedPeer returns who holds the first of a chain that a handshake has shown.
func certifiedPeer(chain []*x509.Certificate, authority []byte) (Peer, error) {
	root := chain[len(chain)-1]
	if len(chain) < 2 || !bytes.Equal(fingerprintOf(root), authority) {
		return Peer{}, errForeign
	}
	// Anyone can put the authority's key in a certificate, so only what it signed counts.
	options := x509.VerifyOptions{Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
	options.Roots.AddCert(root)
	options.Intermediates.AddCert(chain[len(chain)-2])
	paths, err := chain[0].Verify(options)
	if err != nil {
		return Peer{}, err
	}
	path := paths[0]
	if len(path) < 2 {
		return Peer{}, errForeign
	}
	holder, host := claimsIn(path[0]), claimsIn(path[len(path)-2])
	switch {
	case host.GetKind() != gofspb.Claims_HOST:
		return Peer{}, errForeign
	case len(path) == 2:
		return Peer{Rank: Node, User: host.User, Grant: Grant{Host: host.Id}}, nil
	case holder == nil || holder.Kind != gofspb.Claims_USER:
		return Peer{}, errForeign
	}
	peer := peerOf(holder)
	peer.Grant.Host = host.Id
	return peer, nil
}

// must is for the steps that fail only on arguments which this package never gives.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
