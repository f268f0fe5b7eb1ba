package auth

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"math"
	"strings"

	"gofs/internal/fserr"
	"gofs/proto/gofspb"
)

// Stock clients carry a user's token as a Hadoop delegation token. Its password
// is the token's key. Its identifier is
//
//	0, owner, renewer, real user, issue date, last date, sequence, key ID, claims
//
// All but the last is Hadoop's layout, which clients read for the owner and the
// dates. Nodes go by the claims alone, which is what the key signs.

const tokenFileMagic = "HDTS\x00" // the oldest format, which every client reads

var errNoDelegation = fserr.New(fserr.BadToken, "the token is not a user's token of this cluster")

// Audience names one way to reach a cluster. Stock clients pick a token by it.
type Audience struct {
	Kind string
	// Service is an address, or a nameservice as in "ha-hdfs:NAME".
	Service string
}

// IsUserToken says whether stock clients can be given the credential.
func (c *Credential) IsUserToken() bool {
	claims := c.Claims()
	return claims != nil && claims.Kind == gofspb.Claims_USER && len(c.key) > 0
}

// TokenFile returns a user's token as the contents of a file for
// HADOOP_TOKEN_FILE_LOCATION, with an entry for each audience.
func (c *Credential) TokenFile(audiences []Audience) []byte {
	file := appendNumber([]byte(tokenFileMagic), uint64(len(audiences)))
	for _, audience := range audiences {
		alias := audience.Kind + " " + audience.Service // of entries that share one, only the last counts
		file = appendFields(file, []byte(alias), c.identifier(), c.key, []byte(audience.Kind), []byte(audience.Service))
	}
	return appendNumber(file, 0) // of secret keys
}

func (c *Credential) identifier() []byte {
	claims := c.Claims()
	identifier := appendFields([]byte{0}, []byte(claims.GetUser()), nil, nil)
	for _, n := range []int64{claims.GetIssuedMs(), cmp.Or(claims.GetExpiresMs(), math.MaxInt64), 0, 0} {
		identifier = appendNumber(identifier, uint64(n))
	}
	return append(identifier, c.claims...)
}

// parseIdentifier returns a credential that lacks its key.
func parseIdentifier(identifier []byte) (*Credential, error) {
	r := writableReader{rest: identifier}
	r.number()
	for range 3 {
		r.field()
	}
	for range 4 {
		r.number()
	}
	// Hadoop's part is not signed, so it must be just what the claims give.
	c := &Credential{claims: r.rest}
	if claims := c.Claims(); claims == nil || claims.Kind != gofspb.Claims_USER || !bytes.Equal(c.identifier(), identifier) {
		return nil, errNoDelegation
	}
	return c, nil
}

// ParseDelegation reads WebHDFS's "delegation" parameter: an entry of a token
// file as Hadoop puts it in a URL, or else a token's own word. The result is for
// [Keyring.Bearer]. Its errors never quote the text.
func ParseDelegation(text string) (*Credential, error) {
	if strings.HasPrefix(text, tokenPrefix) {
		c, err := ParseToken(text)
		if err != nil {
			return nil, fserr.New(fserr.BadToken, "%v", err)
		}
		return c, nil
	}
	entry, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(text, "="))
	r := writableReader{rest: entry}
	c, unknown := parseIdentifier(r.field())
	key := r.field()
	if errors.Join(err, unknown) != nil || r.broken {
		return nil, errNoDelegation
	}
	c.key = key
	return c, nil
}
