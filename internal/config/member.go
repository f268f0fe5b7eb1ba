package config

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"gofs/internal/durable"
	"gofs/internal/wire/auth"
)

// lookupTimeout bounds the comparing of two names for a cluster.
const lookupTimeout = 2 * time.Second

// Host is the part of a [Layout] that makes it one host of a larger cluster.
type Host struct {
	// Names are those that others know the host by, the advertised one first.
	Names []string `json:"names"`
	// DataDirs, if any, hold the datanode's blocks.
	DataDirs []string `json:"data_dirs,omitempty"`
}

// LoginFile returns the path of the token that `gofs login` has stored.
func (h Home) LoginFile() string { return h.Path("login") }

// CertificateFile returns the path of a host's certificate and private key.
func (h Home) CertificateFile() string { return h.Path("host.pem") }

func (h Home) namenodesFile() string { return h.Path("namenodes") }

// ReadCertificate returns a host's certificate.
func (h Home) ReadCertificate() (*auth.Certificate, error) {
	text, err := auth.ReadPrivateFile(h.CertificateFile())
	if err != nil {
		return nil, err
	}
	certificate, err := auth.ParseCertificate(text)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged; `gofs join` makes another: %w", h.CertificateFile(), err)
	}
	return certificate, nil
}

// ReadNamenodes returns where a host last knew its cluster's namenodes to be.
func (h Home) ReadNamenodes() ([]string, error) {
	text, err := os.ReadFile(h.namenodesFile())
	if err != nil {
		return nil, err
	}
	addrs, err := parseAddrs(nil, strings.Join(List(string(text)), ","))
	if err != nil || len(addrs) == 0 {
		return nil, fmt.Errorf("%s must list the cluster's namenodes, as host:port on a line each", h.namenodesFile())
	}
	return addrs, nil
}

// WriteNamenodes replaces what [Home.ReadNamenodes] returns.
func (h Home) WriteNamenodes(addrs []string) error {
	return durable.WriteFile(h.namenodesFile(), []byte(strings.Join(addrs, "\n")+"\n"))
}

// hostCluster returns the owner's way into the cluster that this host belongs to.
func (h Home) hostCluster() (Cluster, error) {
	addrs, err := h.ReadNamenodes()
	if err != nil {
		return Cluster{}, err
	}
	certificate, err := h.ReadCertificate()
	if err != nil {
		return Cluster{}, err
	}
	return Cluster{Addrs: addrs, Credential: auth.NewHostKeyring(certificate, nil).Credential()}, nil
}

// ownCluster returns the cluster of GOFS_TOKEN, or of the user's login, or the one
// that this host has joined. Without any it has no addresses.
func ownCluster() (Cluster, error) {
	if text := os.Getenv("GOFS_TOKEN"); text != "" {
		return tokenCluster("GOFS_TOKEN", text)
	}
	home, err := FindHome()
	if err != nil {
		return Cluster{}, nil // a user with no home has stored nothing
	}
	text, err := auth.ReadPrivateFile(home.LoginFile())
	if err == nil {
		return tokenCluster(home.LoginFile(), string(text))
	} else if !isAbsent(err) {
		return Cluster{}, err
	}
	if _, err := os.Stat(home.CertificateFile()); isAbsent(err) {
		return Cluster{}, nil
	}
	return home.hostCluster()
}

// isAbsent also holds for a home that is not a directory, or is another user's.
func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR)
}

func tokenCluster(source, text string) (Cluster, error) {
	token, err := auth.ParseToken(text)
	if err != nil {
		return Cluster{}, fmt.Errorf("%s: %w", source, err)
	}
	return Cluster{Addrs: token.Namenodes, Credential: token}, nil
}

// Overlap says whether two lists have a namenode in common, under any name.
func Overlap(ours, theirs []string) bool {
	shared := func(a, b []string) bool {
		return slices.ContainsFunc(a, func(addr string) bool { return slices.Contains(b, addr) })
	}
	return len(ours) > 0 && (shared(ours, theirs) || shared(Resolved(ours), Resolved(theirs)))
}

// Resolved returns each ip:port that the addresses stand for.
func Resolved(addrs []string) (numeric []string) {
	ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
	defer cancel()
	for _, addr := range addrs {
		host, port, _ := net.SplitHostPort(addr)
		ips, _ := net.DefaultResolver.LookupHost(ctx, host) // whoever connects is told of a bad name
		for _, ip := range ips {
			numeric = append(numeric, net.JoinHostPort(ip, port))
		}
	}
	return numeric
}
