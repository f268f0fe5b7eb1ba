package auth

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"gofs/proto/gofspb"
)

const (
	tokenPrefix = "gofs_"
	// MaxClaims bounds the bytes of a token's user and groups. DIGEST-MD5 must fit
	// them into 4 KiB, in base64.
	MaxClaims = 2000
)

var errNoToken = errors.New("that is not a whole gofs token, which is one word that starts with " + tokenPrefix)

// Credential is what a client gets in with. It reveals nothing of the secret
// that made it.
type Credential struct {
	// Namenodes are where a token's cluster was when the token was made.
	Namenodes []string

	claims, key []byte
	// authority, if set, makes connections start with TLS.
	authority   []byte
	certificate *Certificate
	// host has the certificate in its place, if that is renewed.
	host *Keyring
}

// Marshal returns the credential for another process.
func (c *Credential) Marshal() []byte {
	message := &gofspb.Credential{Claims: c.claims, Key: c.key, Authority: c.authority, Namenodes: c.Namenodes}
	if c.certificate != nil {
		message.Certificate = c.certificate.PEM()
	}
	return encode(message)
}

// UnmarshalCredential is the inverse of [Credential.Marshal].
func UnmarshalCredential(encoded []byte) (c *Credential, err error) {
	var message gofspb.Credential
	if err := message.UnmarshalVT(encoded); err != nil {
		return nil, err
	}
	c = &Credential{Namenodes: message.Namenodes, claims: message.Claims, key: message.Key, authority: message.Authority}
	if message.Certificate != nil {
		c.certificate, err = ParseCertificate(message.Certificate)
	}
	return c, err
}

// Token returns the credential as one word.
func (c *Credential) Token() string {
	return tokenPrefix + base64.RawURLEncoding.EncodeToString(c.Marshal())
}

// ParseToken is the inverse of [Credential.Token]. Its errors never quote the text.
func ParseToken(text string) (*Credential, error) {
	text, prefixed := strings.CutPrefix(strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")), tokenPrefix)
	encoded, err := base64.RawURLEncoding.DecodeString(text)
	if !prefixed || err != nil {
		return nil, errNoToken
	}
	c, err := UnmarshalCredential(encoded)
	if err != nil || c.certificate != nil || c.Claims() == nil || len(c.key) == 0 || len(c.authority) == 0 {
		return nil, errNoToken
	}
	return c, nil
}

// Claims returns what the credential says of its holder, unchecked. It is nil for
// a stock client and for a holder of the secret.
func (c *Credential) Claims() *gofspb.Claims {
	if c == nil {
		return nil
	}
	if certificate := c.currentCertificate(); certificate != nil {
		return certificate.Claims()
	}
	claims := new(gofspb.Claims)
	if len(c.claims) == 0 || claims.UnmarshalVT(c.claims) != nil {
		return nil
	}
	return claims
}

// User returns the name that the holder goes by, unless it claims another.
func (c *Credential) User() string {
	if claims := c.Claims(); claims != nil {
		return claims.User
	}
	return ProcessUser()
}

// ForDatanodes leaves out a token, which they have no use for. They are still
// asked for their certificates.
func (c *Credential) ForDatanodes() *Credential {
	if c == nil || c.authority == nil || c.key == nil {
		return c
	}
	return &Credential{authority: c.authority}
}

func (c *Credential) currentCertificate() *Certificate {
	if c.host != nil {
		return c.host.Certificate()
	}
	return c.certificate
}

// FormatID writes the ID of a token or host.
func FormatID(id uint64) string { return fmt.Sprintf("%016x", id) }
