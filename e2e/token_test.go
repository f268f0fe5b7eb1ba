package e2e

import (
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"

	"gofs/e2e/harness"
)

// Package hosts tests the same across a network, which takes root.
func TestATokenLetsItsUserIntoAJoinedCluster(t *testing.T) {
	t.Parallel()
	first, second, laptop := harness.New(t), harness.New(t), harness.New(t)
	second.MustFinish(second.Shell(harness.JoinCommand(first.Must("init", "--host", "127.0.0.1"))))
	first.MustFinish(first.Shell("gofs -mkdir /sales; gofs -chgrp sales /sales; gofs -chmod 770 /sales"))
	first.MustFail("such as", "token", "create", "alice", "--life", "30")
	created := first.Must("token", "create", "alice", "--groups", "staff, sales", "--life", "2d")

	laptop.WriteFile("token", "\ufeff"+strings.TrimSpace(created.Stdout)+"\r\n")
	laptop.WriteFile("orders.txt", orders)
	laptop.MustFinish(laptop.Shell("gofs login <token; gofs -put orders.txt /sales"))
	if owner := laptop.Must("-stat", "%u", "/sales/orders.txt").Stdout; owner != "alice\n" {
		t.Errorf("the file belongs to %q", owner)
	}
	unfinished, err := first.Client().Create(t.Context(), "/unfinished")
	check(t, err)
	_, err = io.WriteString(unfinished, "so far")
	check(t, errors.Join(err, unfinished.Flush()))
	expectText(t, laptop.Must("-cat", "/unfinished").Stdout, "so far")
	laptop.MustFail("only the cluster's owner", "token", "create", "root")

	id := regexp.MustCompile(`[0-9a-f]{16}`).FindString(created.Stderr)
	expectText(t, second.Must("token", "list").Stdout, id+"  alice          staff,sales")
	second.Must("token", "revoke", id)
	laptop.MustFail("revoked", "-ls", "/")
	expectText(t, laptop.Must("logout").Stdout, "Logged out")
}
