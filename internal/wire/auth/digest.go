package auth

import (
	"crypto/hmac"
	"crypto/md5" //nolint:gosec // DIGEST-MD5 is the only proof of a token that stock clients can give
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"

	"gofs/proto/hadooppb"
)

// DigestRealm is the realm, and the server's name, in Hadoop's use of DIGEST-MD5.
const DigestRealm = "default"

// Digest is the server's side of one SASL DIGEST-MD5 exchange (RFC 2831), by
// which a stock client proves that it holds a token. The user name is the
// token's identifier and the password is its password, both in base64.
type Digest struct {
	nonce string
}

// NewDigest begins an exchange.
func NewDigest() Digest { return Digest{nonce: rand.Text()} }

// Challenge returns the server's first message.
func (d Digest) Challenge() []byte {
	return fmt.Appendf(nil, `realm="%s",nonce="%s",qop="auth",charset=utf-8,algorithm=md5-sess`, DigestRealm, d.nonce)
}

// ProveBlockToken checks the client's response. It returns the token that the
// client holds, and the server's last message, which proves the server in turn.
// What the token allows is for [Keyring.CheckBlockToken] to say.
func (d Digest) ProveBlockToken(keys *Keyring, response []byte) (token *hadooppb.Token, last []byte, err error) {
	fields, identifier := parseResponse(response)
	password, err := keys.blockPassword(identifier)
	last, proved := d.verify(fields, base64.StdEncoding.EncodeToString(password))
	if err != nil || !proved {
		return nil, nil, errNoBlockToken
	}
	return &hadooppb.Token{Identifier: identifier, Password: password}, last, nil
}

// ProveUser is [Digest.ProveBlockToken] for a user's token, which only a namenode
// can check. It returns who the stock peer has turned out to be, if that user is let in.
func (d Digest) ProveUser(keys *Keyring, stock Peer, response []byte) (user Peer, last []byte, err error) {
	fields, identifier := parseResponse(response)
	token, err := parseIdentifier(identifier)
	if err != nil || keys.secret == nil {
		return Peer{}, nil, errNoDelegation
	}
	last, proved := d.verify(fields, base64.StdEncoding.EncodeToString(keys.secret.credential(token.claims).key))
	if !proved {
		return Peer{}, nil, errNoDelegation
	}
	user = peerOf(token.Claims())
	user.Exposed = stock.Exposed
	return user, last, keys.Check(user)
}

func parseResponse(response []byte) (fields map[string]string, identifier []byte) {
	fields = parseDirectives(string(response))
	identifier, _ = base64.StdEncoding.DecodeString(fields["username"]) // the proof covers the text
	return fields, identifier
}

func (d Digest) verify(fields map[string]string, password string) (last []byte, proved bool) {
	// The nonce, its count and the protection are the server's, whatever the client says.
	credentials := digestOf(fields["username"], fields["realm"], password)
	session := hex.EncodeToString(digestOf(string(credentials), d.nonce, fields["cnonce"]))
	answer := func(method string) []byte {
		target := hex.EncodeToString(digestOf(method, fields["digest-uri"]))
		return hex.AppendEncode(nil, digestOf(session, d.nonce, "00000001", fields["cnonce"], "auth", target))
	}
	return append([]byte("rspauth="), answer("")...), hmac.Equal([]byte(fields["response"]), answer("AUTHENTICATE"))
}

func digestOf(parts ...string) []byte {
	sum := md5.Sum([]byte(strings.Join(parts, ":"))) //nolint:gosec // as above
	return sum[:]
}

// parseDirectives reads name=value or name="value" pairs between commas. Nothing
// that Hadoop sends holds a comma or a quote; a value that does fails the proof.
func parseDirectives(text string) map[string]string {
	fields := map[string]string{}
	for directive := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(directive), "=")
		fields[name] = strings.Trim(value, `"`)
	}
	return fields
}
