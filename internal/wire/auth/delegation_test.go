package auth

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"gofs/internal/fserr"
	"gofs/proto/gofspb"
)

// respond is a stock client's side of an exchange, from RFC 2831.
func respond(d Digest, identifier, password []byte) []byte {
	user := base64.StdEncoding.EncodeToString(identifier)
	credentials := digestOf(user, DigestRealm, base64.StdEncoding.EncodeToString(password))
	session := hex.EncodeToString(digestOf(string(credentials), d.nonce, "c"))
	proof := digestOf(session, d.nonce, "00000001", "c", "auth", hex.EncodeToString(digestOf("AUTHENTICATE", "/default")))
	return fmt.Appendf(nil, `username="%s",realm="%s",cnonce="c",digest-uri="/default",response=%x`, user, DigestRealm, proof)
}

func TestStockClientsProveAUsersToken(t *testing.T) {
	secret, later := NewSecret(), time.Now().Add(time.Hour).UnixMilli()
	keys := NewKeyring(secret)
	keys.Adopt(&gofspb.Charter{Policy: &gofspb.Policy{
		Version: 1, Revoked: []*gofspb.Policy_Revocation{{Id: 2}}, Networks: []*gofspb.Policy_Network{{Prefix: "192.0.2.0/24"}},
	}})
	listed, unlisted := Peer{Exposed: netip.MustParseAddr("192.0.2.1")}, Peer{Exposed: netip.MustParseAddr("198.51.100.1")}
	ann := secret.Token(&gofspb.Claims{User: "ann", Groups: []string{"staff"}, Id: 1, ExpiresMs: later})

	d := NewDigest()
	user, last, err := d.ProveUser(keys, listed, respond(d, ann.identifier(), ann.key))
	if err != nil || user.Rank != User || user.User != "ann" || user.Groups[0] != "staff" || user.Grant.ID != 1 ||
		user.Exposed != listed.Exposed || !bytes.HasPrefix(last, []byte("rspauth=")) {
		t.Fatalf("got %+v, %q, %v", user, last, err)
	}
	if _, _, err := d.ProveUser(keys, unlisted, respond(d, ann.identifier(), ann.key)); !errors.Is(err, fserr.Permission) {
		t.Errorf("from an unlisted network: %v", err)
	}
	if _, _, err := d.ProveUser(keys, listed, respond(d, bytes.Replace(ann.identifier(), []byte("ann"), []byte("bob"), 1), ann.key)); err == nil {
		t.Error("a token passed that shows clients another owner")
	}
	for name, token := range map[string]*Credential{
		"expired":           secret.Token(&gofspb.Claims{User: "ann", ExpiresMs: 1}),
		"revoked":           secret.Token(&gofspb.Claims{User: "ann", Id: 2}),
		"a join secret":     secret.Token(&gofspb.Claims{Kind: gofspb.Claims_INVITATION, ExpiresMs: later}),
		"another cluster's": NewSecret().Token(ann.Claims()),
		"another's key":     {claims: encode(&gofspb.Claims{User: "root"}), key: ann.key},
		"the secret's":      secret.Credential(),
	} {
		if _, _, err := d.ProveUser(keys, listed, respond(d, token.identifier(), token.key)); !errors.Is(err, fserr.BadToken) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTheLargestTokenFitsADigest(t *testing.T) {
	claims := &gofspb.Claims{User: strings.Repeat("u", MaxName), Id: 1, IssuedMs: time.Now().UnixMilli()}
	claims.Groups = []string{strings.Repeat("g", MaxClaims-claims.SizeVT()-3)}
	// Java's own directives take about 100 bytes more than these.
	if response := respond(NewDigest(), NewSecret().Token(claims).identifier(), nil); len(response) > 4096-200 {
		t.Errorf("the response has %d bytes", len(response))
	}
}

func FuzzWritableNumber(f *testing.F) {
	for n, want := range map[uint64]string{127: "7f", 128: "8f80", 256: "8e0100", 1<<63 - 1: "887fffffffffffffff"} {
		if got := hex.EncodeToString(appendNumber(nil, n)); got != want {
			f.Errorf("%d is %s, want %s", n, got, want)
		}
		f.Add(n)
	}
	f.Fuzz(func(t *testing.T, n uint64) {
		if r := (writableReader{rest: appendNumber(nil, n)}); r.number() != n || r.broken || len(r.rest) > 0 {
			t.Errorf("%d does not come back", n)
		}
	})
}

// fuzzSecret is fixed, since a fuzz test's workers are processes of their own.
var fuzzSecret = secretOf([]byte("the secret of the fuzz tests"))

func FuzzParseDelegation(f *testing.F) {
	keys, ann := NewKeyring(fuzzSecret), fuzzSecret.Token(&gofspb.Claims{User: "ann", IssuedMs: 1 << 40})
	entry := appendFields(nil, ann.identifier(), ann.key, []byte("WEBHDFS delegation"), []byte("127.0.0.1:9870"))
	for _, text := range []string{ann.Token(), base64.RawURLEncoding.EncodeToString(entry), base64.URLEncoding.EncodeToString(entry)} {
		if token, err := ParseDelegation(text); err != nil || token.User() != "ann" || !bytes.Equal(token.key, ann.key) {
			f.Errorf("%s: %v", text, err)
		}
		f.Add(text)
		f.Add(text[:len(text)/3])
	}
	f.Fuzz(func(t *testing.T, text string) {
		token, err := ParseDelegation(text)
		if err == nil {
			_, err = keys.Bearer(token)
		}
		if err == nil && !bytes.Equal(token.claims, ann.claims) || err != nil && !errors.Is(err, fserr.BadToken) {
			t.Errorf("got %v", err)
		}
	})
}

func FuzzParseIdentifier(f *testing.F) {
	f.Add(fuzzSecret.Token(&gofspb.Claims{User: "ann", IssuedMs: 1 << 40}).identifier())
	f.Add([]byte("\x00\x88\xff\xff\xff\xff\xff\xff\xff\xff"))
	f.Add([]byte("\x00\xff"))
	f.Fuzz(func(t *testing.T, identifier []byte) {
		token, err := parseIdentifier(identifier)
		if err == nil && (len(token.claims) == 0 || !bytes.HasSuffix(identifier, token.claims)) {
			t.Errorf("the claims are %q", token.claims)
		}
	})
}

func FuzzDigestResponse(f *testing.F) {
	keys, d, ann := NewKeyring(fuzzSecret), Digest{nonce: exampleNonce}, fuzzSecret.Token(&gofspb.Claims{User: "ann"})
	f.Add(respond(d, ann.identifier(), ann.key))
	f.Add([]byte(exampleResponse))
	f.Fuzz(func(t *testing.T, response []byte) {
		if user, _, err := d.ProveUser(keys, Peer{}, response); err == nil && user.User != "ann" || err != nil && !errors.Is(err, fserr.BadToken) {
			t.Errorf("got %+v, %v", user, err)
		}
	})
}
