// Package auth decides who is at the other end of a connection.
//
// Every key derives from one [Secret] per cluster, which only namenodes need.
// It is the authority that signs each host's [Certificate], and it signs users'
// tokens. A node keeps what it has of these in a [Keyring], and a client in a
// [Credential].
//
// A gofs program opens each connection, on any port, like this:
//
//	both:   a TLS handshake, in which hosts and tasks show their certificates
//	client: "gofs", Hello{claims, nonce, the addresses of both ends}
//	server: Welcome{nonce, MAC(key, "server", hello, nonce), or a refusal}
//	client: MAC(key, "client", hello, nonce), then the port's own protocol
//
// The MACs prove a token, and are left out for a certificate. The key never
// travels, and the client says nothing more to a server that cannot prove itself,
// since a stranger may have taken a stopped node's port. If both ends turn out to
// be on one host, TLS ends with the Welcome, so that local reads cost no cipher.
// A cluster on one machine skips it altogether, and proves the secret by the MACs.
//
// A stock Hadoop client does none of that. On Linux the kernel says which user
// owns its socket. From another host it gets in only if the policy lists its
// network, and then proves a token by [Digest], unless that network is trusted.
//
// Datanodes know nothing of permissions. They ask for a block token, which the
// namenode signs once it has checked them.
package auth
