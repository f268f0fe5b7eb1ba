package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"gofs/internal/wire/auth"
)

// Hadoop 3's default ports.
const (
	NamenodeRPCPort      = "8020"
	NamenodeHTTPPort     = "9870"
	DatanodeTransferPort = "9866"
	DatanodeIPCPort      = "9867"
)

// The names that describe a nameservice start with these.
const (
	namenodeIDs     = "dfs.ha.namenodes."
	namenodeAddress = "dfs.namenode.rpc-address"
)

// Cluster says where a cluster is and how to get in.
type Cluster struct {
	// Addrs are the namenodes, as host:port.
	Addrs []string
	// Credential is nil for a stock client, which is all that HDFS admits.
	Credential *auth.Credential
	// Local says that nothing named a cluster, so that this is the local one.
	Local bool
}

// Locate finds the cluster to use, and neither starts nor calls it. It takes the
// first of url (hdfs://host[:port][,host...]), GOFS_ADDR and fs.defaultFS that
// names one. With none it is the cluster of the user's token, or the one that this
// host has joined, or else the local one.
func Locate(c Config, url string) (Cluster, error) {
	addrs, err := Namenodes(c, url)
	if err != nil {
		return Cluster{}, err
	}
	if len(addrs) == 0 {
		return locateLocal()
	}
	secretFile := strings.TrimSpace(SecretFile.Get(c))
	if secretFile == "" {
		if own, err := ownCluster(); err != nil || Overlap(own.Addrs, addrs) {
			return Cluster{Addrs: addrs, Credential: own.Credential}, err
		}
		if secretFile, err = localSecretFor(addrs); secretFile == "" {
			return Cluster{Addrs: addrs}, err
		}
	}
	return withSecret(Cluster{Addrs: addrs}, secretFile)
}

// ForOther returns the settings with which to reach the cluster that a path's URL
// names. The secret is that of the cluster in use, at url or else by default, so
// another cluster is reached without it.
func ForOther(c Config, url, other string) Config {
	ours, _ := Namenodes(c, url) // whoever connects is told of a bad address
	theirs, _ := Namenodes(c, other)
	if len(ours) > 0 && !slices.ContainsFunc(theirs, func(addr string) bool { return slices.Contains(ours, addr) }) {
		c = maps.Clone(c)
		delete(c, SecretFile.Name)
	}
	return c
}

// Namenodes returns the addresses that [Locate] would use, or none if it would
// choose the local cluster.
func Namenodes(c Config, url string) ([]string, error) {
	defaultFS := strings.TrimSpace(DefaultFS.Get(c))
	if strings.HasPrefix(defaultFS, "file:") { // Hadoop's way to say "no cluster"
		defaultFS = ""
	}
	for _, source := range []struct{ label, value string }{
		{"", url}, {"GOFS_ADDR=", os.Getenv("GOFS_ADDR")}, {DefaultFS.Name + "=", defaultFS},
	} {
		addrs, err := parseAddrs(c, strings.TrimSpace(source.value))
		if err != nil {
			return nil, fmt.Errorf("%s%q: %w", source.label, source.value, err)
		}
		if len(addrs) > 0 {
			return addrs, nil
		}
	}
	own, err := ownCluster()
	return own.Addrs, err
}

// parseAddrs reads a list of namenodes, with or without hdfs://. It returns none
// for "" and hdfs:///, which leave the choice to the next source.
func parseAddrs(c Config, url string) ([]string, error) {
	if url == "" || strings.HasPrefix(url, "hdfs:///") {
		return nil, nil
	}
	var addrs []string
	for item := range strings.SplitSeq(url, ",") {
		item = strings.TrimSpace(item)
		if scheme, rest, ok := strings.Cut(item, "://"); ok {
			if !strings.EqualFold(scheme, "hdfs") {
				return nil, errors.New("only hdfs:// addresses are supported")
			}
			item = rest
		}
		authority, path, _ := strings.Cut(item, "/")
		hosts, err := nameservice(c, authority)
		if err != nil {
			return nil, err
		}
		for _, host := range hosts {
			addr, err := withPort(host)
			if err != nil {
				return nil, err
			}
			addrs = append(addrs, addr)
		}
		if path != "" { // any further comma belongs to the path
			break
		}
	}
	return addrs, nil
}

// nameservice returns the namenodes that c lists for a URL's authority, or else
// the authority itself.
func nameservice(c Config, authority string) (hosts []string, err error) {
	name := strings.TrimSuffix(authority, ":"+NamenodeRPCPort) // Hadoop lets a nameservice have the default port
	ids := List(c[namenodeIDs+name])
	if len(ids) == 0 {
		return []string{cmp.Or(strings.TrimSpace(c[namenodeAddress+"."+authority]), authority)}, nil
	}
	for _, id := range ids {
		setting := namenodeAddress + "." + name + "." + id
		if strings.TrimSpace(c[setting]) == "" {
			return nil, fmt.Errorf("the nameservice lacks the setting %s", setting)
		}
		hosts = append(hosts, strings.TrimSpace(c[setting]))
	}
	return hosts, nil
}

// ListedNamenodes returns the namenodes of all of dfs.nameservices, or without
// those the one of dfs.namenode.rpc-address, which is what Hadoop's getconf lists.
func ListedNamenodes(c Config) ([]string, error) {
	listed := List(cmp.Or(c["dfs.internal.nameservices"], c["dfs.nameservices"], c[namenodeAddress]))
	return parseAddrs(c, strings.Join(listed, ","))
}

// List cuts a value at its commas and spaces.
func List(value string) []string { return strings.Fields(strings.ReplaceAll(value, ",", " ")) }

func withPort(addr string) (string, error) {
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		host, port, err = net.SplitHostPort(addr + ":" + NamenodeRPCPort)
	}
	number, _ := strconv.ParseUint(port, 10, 64) // 0 if it is no number
	if err != nil || host == "" || strings.ContainsFunc(host, unicode.IsSpace) || number < 1 || number > 65535 {
		return "", errors.New("expected a namenode's address, such as hdfs://host:8020")
	}
	return net.JoinHostPort(host, port), nil
}

// SplitAdvertised checks the host:port that a node gives out as its own.
func SplitAdvertised(addr string) (host string, port int32, err error) {
	host, portText, err := net.SplitHostPort(addr)
	number, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil || number == 0 || host == "" || net.ParseIP(host).IsUnspecified() {
		return "", 0, fmt.Errorf("a node must advertise a host:port that others can reach, not %q", addr)
	}
	return host, int32(number), nil
}

func locateLocal() (Cluster, error) {
	home, err := FindHome()
	if err != nil {
		return Cluster{}, err
	}
	layout, err := home.ReadLayout()
	if err != nil {
		return Cluster{}, err
	}
	return home.Cluster(layout)
}

// Cluster returns the owner's way into the cluster that the layout's nodes belong to.
func (h Home) Cluster(layout *Layout) (Cluster, error) {
	if layout.Host != nil {
		return h.hostCluster()
	}
	return withSecret(Cluster{Addrs: layout.Addrs(), Local: true}, h.SecretFile())
}

// localSecretFor returns the local cluster's secret file if one of addrs is that
// cluster's, so that whoever answers there has to prove it.
func localSecretFor(addrs []string) (string, error) {
	var loopback []string
	for _, addr := range addrs {
		host, port, _ := net.SplitHostPort(addr) // withPort has made it
		if host == "127.0.0.1" || strings.EqualFold(host, "localhost") {
			loopback = append(loopback, net.JoinHostPort("127.0.0.1", port))
		}
	}
	home, _ := FindHome() // a user with no home has no local cluster
	if len(loopback) == 0 || home == "" {
		return "", nil
	}
	layout, err := home.ReadLayout()
	switch {
	case errors.Is(err, ErrNoLocalCluster), errors.Is(err, fs.ErrPermission):
		return "", nil
	case err != nil:
		return "", err
	case slices.ContainsFunc(layout.Addrs(), func(addr string) bool { return slices.Contains(loopback, addr) }):
		return home.SecretFile(), nil
	default:
		return "", nil
	}
}

func withSecret(cluster Cluster, file string) (Cluster, error) {
	secret, err := auth.LoadSecret(file)
	if err != nil {
		return Cluster{}, err
	}
	cluster.Credential = secret.Credential()
	return cluster, nil
}

// IsHost says whether text is a DNS name, or an IP address that can be called.
func IsHost(text string) bool {
	if addr, err := netip.ParseAddr(text); err == nil {
		return !addr.IsUnspecified() && !addr.IsMulticast() && addr.Zone() == ""
	}
	const maxName = 253
	return len(text) <= maxName && !slices.ContainsFunc(strings.Split(strings.ToLower(text), "."), func(label string) bool {
		return label == "" || label[0] == '-' || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != ""
	})
}
