package ipc

import (
	"gofs/internal/wire/auth"
	"gofs/proto/hadooppb"
)

// DatanodeProtocol is the name of the protocol between clients and datanodes.
const DatanodeProtocol = "org.apache.hadoop.hdfs.protocol.ClientDatanodeProtocol"

// simpleMethod is the offer to go on without a proof.
const simpleMethod = "SIMPLE"

// negotiate answers a client that asks for SASL, as Java does whenever it holds a
// token of any kind. A datanode has it prove its block token, and a namenode its
// user's token. Java's tokens may all be for other services, so a namenode that
// knows the peer already lets it choose to go on without.
func (s *session) negotiate(peer auth.Peer) (auth.Peer, error) {
	if err := s.readGreeting(saslCallID, new(hadooppb.Sasl)); err != nil {
		return peer, err
	}
	digest, keys, isDatanode := auth.NewDigest(), s.server.gate.Keys, s.server.protocols[DatanodeProtocol]
	offers := []*hadooppb.Sasl_Offer{{
		Method: new("TOKEN"), Mechanism: new("DIGEST-MD5"),
		Protocol: new(""), ServerId: new(auth.DigestRealm), Challenge: digest.Challenge(),
	}}
	mayDecline := !isDatanode && peer.Rank > auth.Stranger
	if mayDecline {
		offers = append(offers, &hadooppb.Sasl_Offer{Method: new(simpleMethod), Mechanism: new("")})
	}
	if err := s.sendSASL(&hadooppb.Sasl{State: hadooppb.Sasl_NEGOTIATE.Enum(), Offers: offers}); err != nil {
		return peer, err
	}
	var choice hadooppb.Sasl
	err := s.readGreeting(saslCallID, &choice)
	success := &hadooppb.Sasl{State: hadooppb.Sasl_SUCCESS.Enum()}
	switch {
	case err != nil:
		return peer, err
	case mayDecline && len(choice.Offers) == 1 && choice.Offers[0].GetMethod() == simpleMethod:
		return peer, nil // the client waits for no answer
	case isDatanode:
		peer.Token, success.Token, err = digest.ProveBlockToken(keys, choice.Token)
	default:
		peer, success.Token, err = digest.ProveUser(keys, peer, choice.Token)
	}
	if err != nil {
		// The client waits for this answer, and will make no call to carry the refusal.
		s.reply(&hadooppb.CallHeader{CallId: new(int32(saslCallID))}, nil, err)
		return peer, err
	}
	return peer, s.sendSASL(success)
}

func (s *session) sendSASL(message *hadooppb.Sasl) error {
	buf, err := encodeFrame(replyHeader(saslCallID), message)
	if err == nil {
		s.out.send(buf)
	}
	return err
}
