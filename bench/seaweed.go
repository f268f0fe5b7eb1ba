package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"gofs/internal/peers"
)

const seaweedVersion = "4.18"

var seaweed = system[*seaweedCluster]{name: "SeaweedFS", start: startSeaweed}

// seaweedCluster is a master and volume servers that each hold every blob. There
// is no filer, so the blobs have no names.
type seaweedCluster struct {
	processes
	master string
	http   *http.Client
}

func installSeaweed(ctx context.Context) (program string, err error) {
	downloads, err := peers.Downloads()
	if err != nil {
		return "", err
	}
	prefix := filepath.Join(downloads, "seaweedfs-"+seaweedVersion)
	program = filepath.Join(prefix, "bin", "weed")
	if _, err = os.Stat(program); err != nil {
		_, err = peers.Output(exec.CommandContext(ctx, "micromamba", "create", "--yes", "--quiet", "--prefix", prefix,
			"--channel", "conda-forge", "seaweedfs="+seaweedVersion))
	}
	return program, err
}

func startSeaweed(ctx context.Context, t *turn, dir string) (*seaweedCluster, error) {
	program, err := installSeaweed(ctx)
	if err != nil {
		return nil, err
	}
	s := &seaweedCluster{http: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: manyCallers, DisableCompression: true}}}
	if err := s.start(ctx, program, dir); err != nil {
		return nil, errors.Join(err, s.stop())
	}
	t.lab.versions = append(t.lab.versions, "SeaweedFS "+seaweedVersion)
	return s, nil
}

func (s *seaweedCluster) start(ctx context.Context, program, dir string) error {
	ports, err := freePorts(2 * (1 + datanodes))
	if err != nil {
		return err
	}
	s.master = "127.0.0.1:" + ports[0]
	args := []string{"master", "-mdir=.", "-peers=none", "-defaultReplication=002", "-telemetry=false"}
	for pair := range slices.Chunk(ports, 2) {
		cmd := exec.Command(program, slices.Concat([]string{"-logtostderr=true"}, args,
			[]string{"-ip=127.0.0.1", "-port=" + pair[0], "-port.grpc=" + pair[1]})...)
		if cmd.Dir, err = os.MkdirTemp(dir, args[0]); err != nil {
			return err
		}
		process, err := peers.Start(cmd)
		if err != nil {
			return err
		}
		s.processes = append(s.processes, process)
		args = []string{"volume", "-dir=.", "-master=" + s.master + "." + ports[1]}
	}
	if err := s.awaitWrites(ctx); err != nil {
		return s.processes[0].Explain(err)
	}
	return nil
}

func (s *seaweedCluster) awaitWrites(ctx context.Context) error {
	return poll(ctx, func() error { return s.callers(1)[0].WriteFile(ctx, "probe", []byte("probe")) })
}

// freePorts is for servers that cannot pick their own.
func freePorts(n int) (ports []string, err error) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }() // not before the last, so that they differ
		ports = append(ports, fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports, nil
}

func httpCall(ctx context.Context, c *http.Client, method, url string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/octet-stream")
	response, err := c.Do(request)
	if err != nil {
		return nil, err
	}
	answer := bytes.NewBuffer(make([]byte, 0, max(0, response.ContentLength)+bytes.MinRead))
	_, err = io.Copy(answer, response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %s", method, url, response.Status, answer)
	}
	return answer.Bytes(), cmp.Or(err, response.Body.Close())
}

func (s *seaweedCluster) callers(n int) (callers []*seaweedCaller) {
	urls := new(sync.Map)
	for range n {
		callers = append(callers, &seaweedCaller{cluster: s, urls: urls})
	}
	return callers
}

// seaweedCaller is a [workload.Store] for one goroutine. It takes IDs from the master
// in batches and remembers where each blob is, so most calls are one request.
type seaweedCaller struct {
	cluster *seaweedCluster
	urls    *sync.Map // by name
	batch   struct {
		FID   string `json:"fid"`
		URL   string `json:"url"`
		Count int    `json:"count"`
	}
}

func (c *seaweedCaller) WriteFile(ctx context.Context, name string, data []byte) error {
	if c.batch.Count == 0 {
		answer, err := httpCall(ctx, c.cluster.http, http.MethodGet, "http://"+c.cluster.master+"/dir/assign?count=100", nil)
		if err != nil {
			return err
		}
		if err := json.Unmarshal(answer, &c.batch); err != nil {
			return err
		}
	}
	c.batch.Count--
	url := fmt.Sprintf("http://%s/%s_%d", c.batch.URL, c.batch.FID, c.batch.Count)
	c.urls.Store(name, url)
	_, err := httpCall(ctx, c.cluster.http, http.MethodPut, url, data)
	return err
}

func (c *seaweedCaller) ReadFile(ctx context.Context, name string) ([]byte, error) {
	url, _ := c.urls.Load(name)
	return httpCall(ctx, c.cluster.http, http.MethodGet, fmt.Sprint(url), nil)
}
