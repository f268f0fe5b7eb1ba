package ipc

import (
	"gofs/internal/wire/auth"
	"gofs/proto/hadooppb"
)

// DatanodeProtocol is the name of the protocol between clients and datanodes.
const DatanodeProtocol = "org.apache.hadoop.hdfs.protocol.ClientDatanodeProtocol"

// negotiate answers a client that asks for SASL, as Java does whenever it holds
// a token of any kind. A datanode has it prove its block token. Any other server
// answers with success at once, which tells it to go on without.
func (s *session) negotiate(peer auth.Peer) (auth.Peer, error) {
	if err := s.readGreeting(saslCallID, new(hadooppb.Sasl)); err != nil {
		return peer, err
	}
	success := &hadooppb.Sasl{State: hadooppb.Sasl_SUCCESS.Enum()}
	if s.server.protocols[DatanodeProtocol] {
		var err error
		if peer.Token, success.Token, err = s.demandBlockToken(); err != nil {
			return peer, err
		}
	}
	return peer, s.sendSASL(success)
}

// demandBlockToken returns the client's token and the server's own proof.
func (s *session) demandBlockToken() (token *hadooppb.Token, proof []byte, err error) {
	digest := auth.NewDigest()
	offer := &hadooppb.Sasl_Offer{
		Method: new("TOKEN"), Mechanism: new("DIGEST-MD5"),
		Protocol: new(""), ServerId: new(auth.DigestRealm), Challenge: digest.Challenge(),
	}
	if err := s.sendSASL(&hadooppb.Sasl{State: hadooppb.Sasl_NEGOTIATE.Enum(), Offers: []*hadooppb.Sasl_Offer{offer}}); err != nil {
		return nil, nil, err
	}
	var response hadooppb.Sasl
	if err := s.readGreeting(saslCallID, &response); err != nil {
		return nil, nil, err
	}
	if token, proof, err = digest.ProveBlockToken(s.server.gate.Keys, response.Token); err != nil {
		// The client waits for this answer, and will make no call to carry the refusal.
		s.reply(&hadooppb.CallHeader{CallId: new(int32(saslCallID))}, nil, err)
	}
	return token, proof, err
}

func (s *session) sendSASL(message *hadooppb.Sasl) error {
	buf, err := encodeFrame(replyHeader(saslCallID), message)
	if err == nil {
		s.out.send(buf)
	}
	return err
}
