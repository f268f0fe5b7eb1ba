package auth

import (
	"bytes"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"sync"

	"gofs/internal/durable"
	"gofs/proto/gofspb"
)

// minSecretLength is the length of [rand.Text], which holds 128 random bits.
const minSecretLength = 26

// Secret is the root of a cluster's keys.
type Secret struct {
	key []byte
	// These take a millisecond to derive, which most commands need not spend.
	authority func() *Certificate
	tokenKey  func() ed25519.PrivateKey
}

// NewSecret returns a random secret.
func NewSecret() *Secret { return secretOf([]byte(rand.Text() + rand.Text())) }

func secretOf(key []byte) *Secret {
	return &Secret{
		key:       key,
		authority: sync.OnceValue(func() *Certificate { return newAuthority(mac(key, "authority")) }),
		tokenKey:  sync.OnceValue(func() ed25519.PrivateKey { return ed25519.NewKeyFromSeed(mac(key, "tokens")) }),
	}
}

// ParseSecret is the inverse of [Secret.Text].
func ParseSecret(text []byte) (*Secret, error) {
	key := bytes.TrimSpace(text)
	if len(key) < minSecretLength {
		return nil, fmt.Errorf("it is shorter than %d characters", minSecretLength)
	}
	return secretOf(key), nil
}

// Text returns the secret as a line.
func (s *Secret) Text() []byte { return fmt.Appendf(nil, "%s\n", s.key) }

// Save writes the secret to a file that only its owner can read.
func (s *Secret) Save(path string) error { return durable.WriteFile(path, s.Text()) }

// LoadSecret reads a saved secret.
func LoadSecret(path string) (*Secret, error) {
	text, err := ReadPrivateFile(path)
	if err != nil {
		return nil, fmt.Errorf("cluster secret: %w", err)
	}
	secret, err := ParseSecret(text)
	if err != nil {
		return nil, fmt.Errorf("cluster secret %s: %w", path, err)
	}
	return secret, nil
}

// ReadPrivateFile is [os.ReadFile], but refuses a file that others can read.
func ReadPrivateFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Mode().Perm()&0o077 != 0 {
		return nil, fmt.Errorf("%s is open to other users; run chmod 600 on it", path)
	}
	return os.ReadFile(path)
}

// Credential returns the credential of a [Node], which may do anything. Only
// nodes on the holder's own host take it.
func (s *Secret) Credential() *Credential { return s.credential(nil) }

// Token returns a credential for the claims that works from any host.
func (s *Secret) Token(claims *gofspb.Claims) *Credential {
	token := s.credential(encode(claims))
	token.authority = s.authority().fingerprint()
	return token
}

// credential has a signature for its key, so that a datanode can check a token
// with a public key alone. It is the same each time, so namenodes can check proofs.
func (s *Secret) credential(claims []byte) *Credential {
	if len(claims) == 0 {
		return &Credential{key: mac(s.key, "credential")}
	}
	return &Credential{claims: claims, key: ed25519.Sign(s.tokenKey(), claims)}
}

// mac signs parts for one purpose. Lengths go in too, so that no two lists of
// parts sign alike.
func mac(key []byte, purpose string, parts ...[]byte) []byte {
	hash := hmac.New(sha256.New, key)
	hash.Write([]byte(purpose))
	for _, part := range parts {
		hash.Write(binary.BigEndian.AppendUint32(nil, uint32(len(part))))
		hash.Write(part)
	}
	return hash.Sum(nil)
}

// encode is for messages with no required field, which cannot fail to marshal.
func encode(message interface{ MarshalVT() ([]byte, error) }) []byte {
	encoded, _ := message.MarshalVT()
	return encoded
}
