package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"syscall"

	"gofs/internal/config"
	"gofs/internal/localcluster"
	"gofs/internal/peers"
)

var (
	gofs      = gofsWith("gofs", 1)
	gofsGroup = gofsWith("gofs with three namenodes", 3)
)

// gofsCluster is a local cluster with a process for each node, on its defaults.
type gofsCluster struct {
	program, home string
	pids          groups
}

func gofsWith(name string, namenodes int) side {
	return side{name: name, start: func(ctx context.Context, t *turn, dir string) (cluster, error) {
		c := &gofsCluster{program: t.lab.program, home: dir}
		if err := c.start(ctx, fmt.Sprint("--namenodes=", namenodes), fmt.Sprint("--datanodes=", datanodes)); err != nil {
			return nil, errors.Join(err, c.stop())
		}
		return c, nil
	}}
}

func (c *gofsCluster) start(ctx context.Context, flags ...string) error {
	if _, err := peers.Output(c.command(ctx, append([]string{"start"}, flags...)...)); err != nil {
		return err
	}
	status, err := c.status(ctx)
	c.pids = nil
	for _, node := range slices.Concat(status.Namenodes, status.Datanodes) {
		if node.PID <= 0 { // as a group, that would stand for other processes
			return fmt.Errorf("%s is not running; its log is %s", node.Name, node.Log)
		}
		c.pids = append(c.pids, node.PID)
	}
	return err
}

func (c *gofsCluster) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.program, args...)
	cmd.Env = append(peers.Environ(), "GOFS_HOME="+c.home, "GOFS_FREE_PORTS=1")
	return cmd
}

func (c *gofsCluster) status(ctx context.Context) (status localcluster.Status, err error) {
	text, err := peers.Output(c.command(ctx, "status", "--json"))
	if err == nil {
		err = json.Unmarshal([]byte(text), &status)
	}
	return status, err
}

func (c *gofsCluster) locate(ctx context.Context) (config.Cluster, error) {
	home := config.Home(c.home)
	layout, err := home.ReadLayout()
	if err != nil {
		return config.Cluster{}, err
	}
	way, err := home.Cluster(layout)
	if err != nil || len(way.Addrs) == 1 {
		return way, err
	}
	err = poll(ctx, func() error {
		status, err := c.status(ctx)
		for _, node := range status.Namenodes {
			if i := slices.Index(way.Addrs, node.RPC); i >= 0 && *node.Leader {
				way.Addrs[0], way.Addrs[i] = way.Addrs[i], way.Addrs[0]
				return nil
			}
		}
		return errors.Join(err, errors.New("no namenode leads"))
	})
	return way, err
}

func (c *gofsCluster) shell(ctx context.Context, args ...string) (*exec.Cmd, error) {
	return c.command(ctx, args...), nil
}

func (c *gofsCluster) groups() groups { return c.pids }

func (c *gofsCluster) stop() error {
	cmd := c.command(context.Background(), "stop")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of reach of a second Ctrl-C
	_, err := peers.Output(cmd)
	return err
}
