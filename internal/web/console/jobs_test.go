package console_test

import (
	"net/http"
	"testing"
	"time"

	"gofs/internal/testcluster"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
)

func TestUsersSeeAndKillTheirOwnJobs(t *testing.T) {
	c := start(t, testcluster.Options{})
	const id = "job_20270108_120000_abcdefgh"
	submitter := ipc.NewClient(ipc.ClientConfig{Addrs: c.Addrs(), Credential: c.Config().Credential, User: "ann", Patience: time.Minute})
	defer submitter.Close()
	_, err := rpc.SubmitJob.Call(t.Context(), submitter, &gofspb.SubmitJobRequest{Spec: &gofspb.JobSpec{Id: id, Name: "<b>", Elsewhere: true}})
	c.check(err)
	_, err = rpc.ReportJob.Call(t.Context(), submitter, &gofspb.JobReport{Id: id, Log: []byte("said \xff")})
	c.check(err)

	ann, bob := c.as("ann"), c.as("bob")
	bob.call("GET jobs").expect(http.StatusOK, `"jobs":[]`)
	for _, call := range []string{"GET job", "GET logs", "POST kill"} {
		bob.call(call, "id", id).expect(http.StatusForbidden)
		ann.call(call, "id", "../nonsense").expect(http.StatusBadRequest)
	}
	ann.call("GET jobs").expect(http.StatusOK, `"name":"<b>"`, `"state":"running"`)
	ann.call("POST kill", "id", id).expect(http.StatusOK)
	ann.call("GET job", "id", id).expect(http.StatusOK, `"state":"killed"`, `"workers":[]`)
	ann.call("GET logs", "id", id).expect(http.StatusOK, "said \uFFFD")
}
