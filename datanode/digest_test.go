package datanode

import (
	"bytes"
	"crypto/md5"
	"encoding/binary"
	"hash/crc32"
	"testing"

	"gofs/internal/fserr"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/transfer"
	"gofs/proto/hadooppb"
)

func digestOp(stamp, length int, kind hadooppb.DigestOptions_Kind) *hadooppb.DigestOp {
	return &hadooppb.DigestOp{Header: headerOf(stamp, length).Base, Options: &hadooppb.DigestOptions{Kind: &kind}}
}

func TestDigestCoversWhatIsAskedOfAReplica(t *testing.T) {
	for _, test := range []struct {
		stored     int
		checksum   transfer.Checksum
		polynomial uint32
	}{
		{1300, crc32c, crc32.Castagnoli},
		{large, crc32c, crc32.Castagnoli},
		{large, transfer.Checksum{Type: hadooppb.ChecksumType_CHECKSUM_CRC32, ChunkSize: 7}, crc32.IEEE},
	} {
		node, create := startNode(t, t.TempDir(), nil), createOp()
		create.Checksum = test.checksum.Proto()
		openStream(create, node).write(0, test.stored).finish(test.stored)
		conn := node.dial()
		for _, length := range []int{0, 1, 700, 1024, test.stored - 1, test.stored} {
			sum := md5.Sum(test.checksum.Append(nil, data[:length]))
			for kind, want := range map[hadooppb.DigestOptions_Kind][]byte{
				hadooppb.DigestOptions_MD5_OF_CRCS:   sum[:],
				hadooppb.DigestOptions_COMPOSITE_CRC: binary.BigEndian.AppendUint32(nil, crc32.Checksum(data[:length], crc32.MakeTable(test.polynomial))),
			} {
				reply, err := conn.Call(t.Context(), transfer.OpDigest, digestOp(1, length, kind))
				must(t, err)
				if got := reply.Digest; !bytes.Equal(got.Value, want) || int(got.GetChunks())*transfer.SumSize != test.checksum.Size(test.stored) {
					t.Errorf("%v of %d bytes of %+v: got %v, want %x", kind, length, test, got, want)
				}
			}
		}
	}
}

func TestDigestNeedsATokenAndACurrentReplica(t *testing.T) {
	node := startNode(t, t.TempDir(), nil)
	openStream(createOp(), node).write(0, 700).finish(700)
	const kind = hadooppb.DigestOptions_MD5_OF_CRCS
	forged, striped := digestOp(1, 700, kind), digestOp(1, 700, kind)
	forged.Header.Token = auth.NewKeyring(auth.NewSecret()).BlockToken(testBlock, auth.Read, auth.Grant{})
	striped.Options.StripeLength = new(int64(512))
	for op, want := range map[*hadooppb.DigestOp]fserr.Kind{
		forged: fserr.BadToken, striped: fserr.Unsupported, digestOp(2, 700, kind): fserr.Other, digestOp(1, 701, kind): fserr.Other,
	} {
		_, err := node.dial().Call(t.Context(), transfer.OpDigest, op)
		expectKind(t, err, want)
	}
}
