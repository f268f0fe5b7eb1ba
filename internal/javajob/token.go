package javajob

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"gofs/internal/config"
	"gofs/internal/durable"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/proto/hadooppb"
)

// TokenFile is the name of the token file in a configuration directory.
const TokenFile = "hadoop.token"

// The names of [Site.TokenVariables].
const (
	TokenFileVariable = "HADOOP_TOKEN_FILE_LOCATION"
	UserVariable      = "HADOOP_USER_NAME"
)

// knockTimeout keeps a namenode that hangs from holding up the others' answers.
const knockTimeout = 3 * time.Second

// WriteTokenFile writes a user's token as a file that only they can read. It has an
// entry for each name by which stock clients may call the namenodes. WebHDFS is
// taken to be on its default port, and at the addresses in web.
func WriteTokenFile(path string, token *auth.Credential, namenodes, web []string) error {
	for _, addr := range namenodes {
		host, _, _ := net.SplitHostPort(addr)
		web = append(slices.Clip(web), net.JoinHostPort(host, config.NamenodeHTTPPort))
	}
	return durable.WriteFile(path, token.TokenFile(slices.Concat(
		audiences("HDFS_DELEGATION_TOKEN", "hdfs", namenodes),
		audiences("WEBHDFS delegation", "webhdfs", web),
		audiences("SWEBHDFS delegation", "swebhdfs", web),
	)))
}

// audiences has IP addresses, which Java looks for unless it is told to use names.
func audiences(kind, scheme string, addrs []string) (all []auth.Audience) {
	services := slices.Concat([]string{"ha-" + scheme + ":" + nameservice}, addrs, config.Resolved(addrs))
	for i := range services {
		services[i] = strings.ToLower(services[i])
	}
	slices.Sort(services)
	for _, service := range slices.Compact(services) {
		all = append(all, auth.Audience{Kind: kind, Service: service})
	}
	return all
}

// writeToken leaves no earlier token behind if there is none now.
func (s *Site) writeToken(dir string) error {
	path := filepath.Join(dir, TokenFile)
	if s.Token == nil {
		return os.RemoveAll(path)
	}
	return WriteTokenFile(path, s.Token, s.namenodes, s.web)
}

// TokenVariables returns the environment, as NAME=value, in which stock clients use
// the token that [Site.Write] has put in dir. They do not look in it for their
// user's name, which their home directory and trash go by.
func (s *Site) TokenVariables(dir string) []string {
	if s.Token == nil {
		return nil
	}
	return []string{TokenFileVariable + "=" + filepath.Join(dir, TokenFile), UserVariable + "=" + s.Token.User()}
}

// findWayIn gives the site the token with which stock clients on this host act as
// user, if they need one: the user's own, or else one that lasts some hours.
func (s *Site) findWayIn(ctx context.Context, cluster config.Cluster, user string) (err error) {
	if cluster.Credential == nil { // gofs itself has got in as a stock client
		return nil
	}
	refusals := knock(ctx, cluster.Addrs, user)
	for _, refusal := range refusals {
		if addr, unlisted := auth.Unlisted(refusal); unlisted {
			s.Barred = fmt.Errorf("stock clients such as Java cannot speak TLS, so the cluster refuses them on this host "+
				"until its owner runs `gofs admin allow-network %s`", addr)
		}
	}
	if cluster.Credential.IsUserToken() {
		s.Token = cluster.Credential
	} else if len(refusals) > 0 {
		s.Token, err = signIn(ctx, cluster, user)
	}
	return err
}

// knock returns the refusals that the namenodes give a stock client with no token.
func knock(ctx context.Context, namenodes []string, user string) []error {
	ctx, cancel := context.WithTimeout(ctx, knockTimeout)
	defer cancel()
	answers := make([]error, len(namenodes))
	var knocking sync.WaitGroup
	for i, addr := range namenodes {
		knocking.Go(func() {
			namenode := ipc.NewClient(ipc.ClientConfig{Addrs: []string{addr}, User: user})
			defer namenode.Close()
			_, answers[i] = rpc.GetServerDefaults.Call(ctx, namenode, &hadooppb.Empty{})
		})
	}
	knocking.Wait()
	return slices.DeleteFunc(answers, func(answer error) bool { return !errors.Is(answer, fs.ErrPermission) })
}

func signIn(ctx context.Context, cluster config.Cluster, user string) (*auth.Credential, error) {
	namenode := ipc.NewClient(ipc.ClientConfig{
		Addrs: cluster.Addrs, Credential: cluster.Credential, User: user, Patience: config.FailoverPatience.Get(nil),
	})
	defer namenode.Close()
	reply, err := rpc.SignIn.Call(ctx, namenode, &hadooppb.Empty{})
	if err != nil {
		return nil, err
	}
	return auth.ParseToken(reply.Token)
}
