package mapreduce_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gofs/client"
	"gofs/internal/config"
	"gofs/internal/engine/staging"
	"gofs/internal/engine/submit"
	"gofs/internal/testcluster"
	"gofs/internal/testcluster/wait"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
)

// as returns the cluster as a user with a token sees it.
func (c *cluster) as(user string, groups ...string) config.Cluster {
	c.t.Helper()
	reply, err := rpc.CreateToken.Call(c.t.Context(), c.scheduler(), &gofspb.TokenRequest{User: user, Groups: groups, LifeMs: time.Hour.Milliseconds()})
	c.check(err)
	token, err := auth.ParseToken(reply.Token)
	c.check(err)
	return config.Cluster{Addrs: c.Addrs(), Credential: token}
}

// startOpen starts a cluster in whose root anyone may write.
func startOpen(t *testing.T) *cluster {
	t.Helper()
	c := startCluster(t, testcluster.Options{})
	c.check(c.fs.Chmod(t.Context(), "/", 0o777))
	return c
}

func (c *cluster) submitAs(user config.Cluster, request submit.Request) outcome {
	counters, err := submit.Run(c.t.Context(), user, request)
	return outcome{counters: counters, err: err, output: request.Output}
}

func (c *cluster) allowCode(user string) {
	c.t.Helper()
	_, err := rpc.ChangePolicy.Call(c.t.Context(), c.scheduler(), &gofspb.PolicyChange{Entry: &gofspb.PolicyChange_Coder{Coder: user}})
	c.check(err)
}

func (c *cluster) awaitFailure(id string, phrase string) {
	c.t.Helper()
	wait.Until(c.t, "the job has ended", func() bool { return len(c.jobs(false)) == 0 })
	c.wantPrinted((*submit.Manager).Status, id, "Job state: FAILED", phrase)
}

func (c *cluster) localFile(content []byte) string {
	name := filepath.Join(c.t.TempDir(), "file")
	c.check(os.WriteFile(name, content, 0o600))
	return name
}

func TestABuiltInJobHasItsSubmittersRights(t *testing.T) {
	t.Parallel()
	c := startOpen(t)
	ctx := t.Context()
	staffOnly := c.put("word\n", client.Mode(0o640))
	c.check(c.fs.Chown(ctx, staffOnly, "", "staff"))
	alice, bob := c.as("alice", "staff"), c.as("bob")
	c.wantFailure(c.submitAs(bob, c.request("wordcount", staffOnly)), "Permission denied")
	c.wantOutput(c.submitAs(alice, c.request("wordcount", staffOnly)), "word\t1\n")
	hers := c.jobs(true)[1].Spec.Id

	// A request can name any inode, and say what it likes of itself.
	c.check(c.fs.Mkdir(ctx, "/closed", 0o700))
	c.check(c.fs.WriteFile(ctx, "/closed/readable", []byte("word\n")))
	for id, name := range map[string]string{"job_file": staffOnly, "job_dir": "/closed/readable"} {
		info, err := c.fs.Stat(ctx, name)
		c.check(err)
		_, err = rpc.SubmitJob.Call(ctx, c.dial(bob), &gofspb.SubmitJobRequest{
			Spec:   &gofspb.JobSpec{Id: id, Name: "wordcount", Output: "/out", User: auth.ProcessUser(), Groups: []string{"staff"}},
			Splits: []*gofspb.Split{{Pieces: []*gofspb.Piece{{Path: name, Inode: info.ID(), FileLength: 5, End: 5}}}},
		})
		c.check(err)
		c.awaitFailure(id, "Permission denied")
	}

	asBob, job := c.dial(bob), &gofspb.JobRequest{Id: hers}
	for i, err := range []error{
		errorOf(rpc.GetJob.Call(ctx, asBob, job)),
		errorOf(rpc.JobLogs.Call(ctx, asBob, job)),
		errorOf(rpc.JobTimeline.Call(ctx, asBob, job)),
		errorOf(rpc.KillJob.Call(ctx, asBob, job)),
		errorOf(rpc.WatchJob.Call(ctx, asBob, &gofspb.WatchJobRequest{Id: hers})),
		errorOf(rpc.ReportJob.Call(ctx, asBob, &gofspb.JobReport{Id: hers})),
		errorOf(rpc.SubmitJob.Call(ctx, asBob, &gofspb.SubmitJobRequest{Spec: &gofspb.JobSpec{Id: hers, Elsewhere: true}})),
		errorOf(rpc.SubmitJob.Call(ctx, asBob, &gofspb.SubmitJobRequest{Spec: &gofspb.JobSpec{Id: "job_x", Name: "streaming", Output: "/x", ByOwner: true}})),
	} {
		if !errors.Is(err, fs.ErrPermission) {
			t.Errorf("call %d: %v", i, err)
		}
	}
	if list, err := rpc.ListJobs.Call(ctx, c.dial(alice), &gofspb.ListJobsRequest{All: true}); err != nil || len(list.Jobs) != 1 {
		t.Errorf("alice sees %v, %v", list, err)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestOwnCodeIsForListedUsers(t *testing.T) {
	t.Parallel()
	c := startOpen(t)
	alice, input := c.as("alice"), c.put("a\n")
	program, err := os.Executable()
	c.check(err)
	shipped := c.request("wordcount", input) // a built-in job's name makes no program one
	shipped.Program = c.localFile([]byte("#!/bin/sh\n"))
	withFile := c.request("wordcount", "-files", c.localFile(make([]byte, 3<<20)), input)
	for _, request := range []submit.Request{shipped, withFile, c.request("streaming", input)} {
		c.wantFailure(c.submitAs(alice, request), "Permission denied", "gofs admin allow-code alice")
	}
	c.allowCode("alice")
	shipped.Program = program
	c.wantOutput(c.submitAs(alice, shipped), "a\t1\n")
}

func TestAnyUserCanSubmitAJobThatNeedsSeveralCalls(t *testing.T) {
	t.Parallel()
	c := startOpen(t)
	alice, input := c.as("alice"), c.put("a\n")
	request := c.request("wordcount", input)
	request.Inspect = func(_ context.Context, _ *client.Client, splits []*gofspb.Split) (config.Config, error) {
		splits[0].Holders = slices.Repeat([]string{strings.Repeat("x", 1000)}, 3000)
		return nil, nil
	}
	c.wantOutput(c.submitAs(alice, request), "a\t1\n")
}

func TestAJobsRightsEndWithItsToken(t *testing.T) {
	t.Parallel()
	c := startOpen(t)
	alice, dir := c.as("alice"), t.TempDir()
	request, ended := c.request("troubled", "-Ddir="+dir, c.put("hold\n")), make(chan outcome)
	go func() { ended <- c.submitAs(alice, request) }()
	wait.Until(t, "a map is held", func() bool {
		held, _ := filepath.Glob(dir + "/held *")
		return len(held) > 0
	})
	id := c.jobs(false)[0].Spec.Id
	c.check(errorOf(rpc.Revoke.Call(t.Context(), c.scheduler(), &gofspb.RevokeRequest{Id: alice.Credential.Claims().Id})))
	c.check(os.WriteFile(dir+"/release", nil, 0o600))
	c.awaitFailure(id, "revoked")
	c.wantFailure(<-ended, "revoked")
}

func TestANewLeaderRunsOnlyWhatASchedulerRecorded(t *testing.T) {
	t.Parallel()
	c := startOpen(t)
	ctx, dir := t.Context(), c.termDir()
	write := func(keys *auth.Keyring, spec *gofspb.JobSpec) (digest []byte) {
		spec.Name, spec.Output, spec.User, spec.StartMs = "wordcount", "/"+spec.Id, "alice", time.Now().UnixMilli()
		digest, err := dir.WriteRequest(ctx, c.fs, keys, &gofspb.SubmitJobRequest{Spec: spec})
		c.check(err)
		return digest
	}
	write(c.Keys(), &gofspb.JobSpec{Id: "job_genuine"})
	write(c.Keys(), &gofspb.JobSpec{Id: "job_unlisted", OwnCode: true})
	write(auth.NewKeyring(auth.NewSecret()), &gofspb.JobSpec{Id: "job_foreign"})
	digest := write(c.Keys(), &gofspb.JobSpec{Id: "job_altered"})
	record, err := c.fs.ReadFile(ctx, dir.Running("job_altered"))
	c.check(err)
	c.check(c.fs.WriteFile(ctx, dir.Running("job_copied"), record))
	c.check(c.fs.WriteFile(ctx, dir.Running("job_unsealed"), record[:len(record)-sha256.Size]))
	c.check(errorOf(staging.FetchRequest(ctx, c.fs, dir.Running("job_altered"), digest)))
	c.check(c.fs.WriteFile(ctx, dir.Running("job_altered"), bytes.Replace(record, []byte("alice"), []byte("carol"), 1)))
	if _, err := staging.FetchRequest(ctx, c.fs, dir.Running("job_altered"), digest); !errors.Is(err, staging.ErrForged) {
		t.Errorf("a worker takes an altered record: %v", err)
	}

	c.StopNamenode(0)
	c.StartNamenode(0)
	for _, id := range []string{"job_foreign", "job_altered", "job_copied", "job_unsealed"} {
		c.awaitFailure(id, staging.ErrForged.Error())
	}
	c.awaitFailure("job_unlisted", "allow-code alice")
	if outputs, err := c.fs.ReadDir(ctx, "/"); err != nil || len(outputs) != 1 || outputs[0].Name() != "job_genuine" {
		t.Errorf("the outputs are %v, %v", outputs, err)
	}
}

func TestARootWorkerNeedsAnUnprivilegedAccount(t *testing.T) {
	t.Parallel()
	if os.Getuid() != 0 {
		t.Skip("only root can run a task as another user")
	}
	for account, reason := range map[string]string{"root": "root is root", "gofs-no-such-user": "unknown user"} {
		t.Run(account, func(t *testing.T) {
			t.Parallel()
			c := startCluster(t, testcluster.Options{Settings: config.Config{config.TaskAccount.Name: account}})
			input := c.put("a\n")
			c.wantFailure(c.run("streaming", input), config.TaskAccount.Name, reason)
			c.wantOutput(c.run("wordcount", input), "a\t1\n")
		})
	}
}
