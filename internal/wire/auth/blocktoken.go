package auth

import (
	"crypto/hmac"
	"encoding/binary"
	"time"

	"gofs/internal/fserr"
	"gofs/internal/ids"
	"gofs/proto/hadooppb"
)

// Access is a set of things that a block token allows.
type Access byte

// The things that a block token can allow.
const (
	Read Access = 1 << iota
	Write
)

const blockTokenLife = 10 * time.Hour

// The offsets of the fields of a block token's identifier, which starts with the access.
const (
	blockAt = 1 + 8*iota
	expiryAt
	grantAt
	generationAt
	blockIdentifierLength = generationAt + 4
)

// BlockToken returns a token that opens one block on any datanode. It ends with
// the grant of the caller whom it is for.
func (k *Keyring) BlockToken(block ids.Block, access Access, grant Grant) *hadooppb.Token {
	r := k.rules.Load()
	identifier := append(make([]byte, 0, blockIdentifierLength), byte(access))
	identifier = binary.BigEndian.AppendUint64(identifier, uint64(block))
	identifier = binary.BigEndian.AppendUint64(identifier, uint64(grant.expiryWithin(blockTokenLife)))
	identifier = binary.BigEndian.AppendUint64(identifier, grant.heirID())
	identifier = binary.BigEndian.AppendUint32(identifier, r.policy.GetGeneration())
	return &hadooppb.Token{
		Identifier: identifier,
		Password:   r.blockPassword(identifier),
		Kind:       new("HDFS_BLOCK_TOKEN"),
		Service:    new(""),
	}
}

// CheckBlockToken returns an error unless token allows access to block.
func (k *Keyring) CheckBlockToken(token *hadooppb.Token, block ids.Block, access Access) error {
	identifier := token.GetIdentifier()
	if k.VerifyBlockToken(token) != nil {
		return fserr.New(fserr.BadToken, "%s needs a current block token from this cluster's namenode", block)
	}
	if ids.Block(binary.BigEndian.Uint64(identifier[blockAt:])) != block || Access(identifier[0])&access != access {
		return fserr.New(fserr.BadToken, "the block token does not allow this on %s", block)
	}
	return k.Check(Peer{Grant: Grant{
		ID: binary.BigEndian.Uint64(identifier[grantAt:]), ExpiresMs: int64(binary.BigEndian.Uint64(identifier[expiryAt:])),
	}})
}

// VerifyBlockToken returns an error unless the cluster has signed token, for whatever.
func (k *Keyring) VerifyBlockToken(token *hadooppb.Token) error {
	if password, err := k.blockPassword(token.GetIdentifier()); err != nil || !hmac.Equal(token.GetPassword(), password) {
		return errNoBlockToken
	}
	return nil
}

var errNoBlockToken = fserr.New(fserr.BadToken, "the client does not hold a block token of this cluster")

func (k *Keyring) blockPassword(identifier []byte) ([]byte, error) {
	if len(identifier) != blockIdentifierLength {
		return nil, errNoBlockToken
	}
	r, err := k.awaitRules(binary.BigEndian.Uint32(identifier[generationAt:]))
	if err != nil {
		return nil, err
	}
	return r.blockPassword(identifier), nil
}

func (r *rules) blockPassword(identifier []byte) []byte {
	return mac(r.blockKey, "block token", identifier)
}
