package auth

import (
	"errors"
	"testing"

	"gofs/internal/fserr"
)

// The exchange in section 4 of RFC 2831.
const (
	exampleNonce    = "OA6MG9tEQGm2hh"
	exampleResponse = `charset=utf-8,username="chris",realm="elwood.innosoft.com",nonce="OA6MG9tEQGm2hh",nc=00000001,` +
		`cnonce="OA6MHXh6VqTrRk",digest-uri="imap/elwood.innosoft.com",response=d388dad90d4bbd760a152321f2143af7,qop=auth`
)

func TestDigestFollowsTheRFC(t *testing.T) {
	fields := parseDirectives(exampleResponse)
	last, proved := Digest{nonce: exampleNonce}.verify(fields, "secret")
	if !proved || string(last) != "rspauth=ea40f60335c427b5527b84dbabcdfffd" {
		t.Errorf("proved = %v, last message = %q", proved, last)
	}
	if _, proved := (Digest{nonce: exampleNonce}).verify(fields, "guess"); proved {
		t.Error("a wrong password passed")
	}
	if _, proved := NewDigest().verify(fields, "secret"); proved {
		t.Error("the response to another challenge passed")
	}
}

func TestDigestRefusesWhatIsNoBlockToken(t *testing.T) {
	for _, response := range []string{"", ",,=", `username="AAAA",response=`, exampleResponse} {
		if _, _, err := (Digest{nonce: exampleNonce}).ProveBlockToken(NewKeyring(NewSecret()), []byte(response)); !errors.Is(err, fserr.BadToken) {
			t.Errorf("%q: got %v", response, err)
		}
	}
}
