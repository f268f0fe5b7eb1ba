package javajob

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"gofs/client"
	"gofs/internal/config"
	"gofs/internal/durable"
	"gofs/internal/wire/auth"
)

// nameservice is what stock clients call a group of namenodes.
const nameservice = "gofs"

const frameworkName = "mapreduce.framework.name"

// logging shows the program's own log, and of Hadoop's the progress, counters
// and warnings, less those that every local job gets.
const logging = `log4j.rootLogger=INFO,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d{ISO8601} %p %c{2}: %m%n
log4j.logger.org.apache.hadoop=WARN
log4j.logger.org.apache.hadoop.mapreduce.Job=INFO
log4j.logger.org.apache.hadoop.metrics2=ERROR
log4j.logger.org.apache.hadoop.util.NativeCodeLoader=ERROR
`

// Site is a configuration for Hadoop's own clients.
type Site struct {
	// Final keeps other configuration files from changing what was forced.
	Final bool
	// Token is what clients get in with, or nil if they need none.
	Token *auth.Credential
	// Barred says why the cluster will not let them in from this host, or is nil.
	Barred error

	values         map[string]property
	namenodes, web []string
}

// NewSite returns the user's settings together with those that point a stock
// client on this host at a cluster, and let it in.
func NewSite(ctx context.Context, cluster config.Cluster, settings config.Config) (*Site, error) {
	files, err := client.Connect(ctx, client.WithCluster(cluster))
	if err != nil {
		return nil, err
	}
	defer func() { _ = files.Close() }() // it only reads
	defaults, err := files.Defaults(ctx)
	if err != nil {
		return nil, err
	}
	s := &Site{values: map[string]property{}, namenodes: cluster.Addrs}
	if err := s.findWayIn(ctx, cluster, files.User()); err != nil {
		return nil, err
	}
	for name, value := range settings {
		s.values[name] = property{Value: value}
	}
	// Java sends its own defaults with each new file, rather than ask.
	s.Suggest(config.Replication.Name, strconv.Itoa(defaults.Replication))
	s.Suggest(config.BlockSize.Name, strconv.FormatInt(defaults.BlockSize, 10))
	s.keepTrash(defaults.TrashInterval, settings)
	// Else an append, or a write that loses a datanode, fails for want of a spare one.
	s.Suggest("dfs.client.block.write.replace-datanode-on-failure.best-effort", "true")
	// An election takes under a second.
	s.Suggest("dfs.client.failover.sleep.base.millis", "100")

	// The settings may be those of a cluster with Kerberos.
	s.Force("hadoop.security.authentication", "simple")
	s.Force("dfs.client.read.shortcircuit", "false")
	delete(s.values, "dfs.data.transfer.protection")
	if _, set := settings[frameworkName]; set && isGofs(ctx, files) { // a YARN can only be another cluster's
		s.Force(frameworkName, "local")
	}
	s.pointAt(cluster.Addrs)
	return s, nil
}

func isGofs(ctx context.Context, c *client.Client) bool {
	_, err := c.Datanodes(ctx)
	return !errors.Is(err, errors.ErrUnsupported)
}

// keepTrash sets an interval no shorter than the cluster's. Java's -expunge goes by
// its own, and at 0 empties the trash.
func (s *Site) keepTrash(clusters time.Duration, settings config.Config) {
	name, minutes := config.TrashInterval.Name, strconv.Itoa(int(math.Ceil(clusters.Minutes())))
	switch own, set := config.TrashInterval.Lookup(settings); {
	case !set || own >= clusters:
		s.Suggest(name, minutes)
	case own == 0:
		s.Force(name, minutes)
	default:
		s.values[name] = property{Value: minutes} // still the user's, for it turns on the trash of local files
	}
}

func (s *Site) pointAt(namenodes []string) {
	names := s.forceForEach("dfs.namenode.rpc-address", namenodes)
	if len(namenodes) == 1 {
		s.Force(config.DefaultFS.Name, "hdfs://"+namenodes[0])
		return
	}
	s.Force(config.DefaultFS.Name, "hdfs://"+nameservice)
	s.Force("dfs.ha.namenodes."+nameservice, strings.Join(names, ","))
	s.Force("dfs.client.failover.proxy.provider."+nameservice,
		"org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider")
	// It has no source, since the user's own nameservices are in it too.
	others := slices.DeleteFunc(config.List(s.values["dfs.nameservices"].Value), func(name string) bool { return name == nameservice })
	s.values["dfs.nameservices"] = property{Value: strings.Join(append([]string{nameservice}, others...), ","), Final: true}
}

// SetWebAddrs gives the namenodes' HTTP addresses, in the order of the cluster's.
func (s *Site) SetWebAddrs(addrs []string) {
	s.web = addrs
	s.forceForEach("dfs.namenode.http-address", addrs)
}

// forceForEach sets one value for each namenode, and returns their names in the
// nameservice if there is one.
func (s *Site) forceForEach(setting string, values []string) (names []string) {
	if len(values) == 1 {
		s.Force(setting, values[0])
		return nil
	}
	for i, value := range values {
		names = append(names, "nn"+strconv.Itoa(i+1))
		s.Force(setting+"."+nameservice+"."+names[i], value)
	}
	return names
}

// URL returns the cluster's address, as stock clients write it.
func (s *Site) URL() string { return s.values[config.DefaultFS.Name].Value }

// Force sets a value whatever the user's is.
func (s *Site) Force(name, value string) {
	s.values[name] = property{Value: value, Source: config.GeneratedSource(value), Final: true}
}

// Suggest sets a value unless the user has.
func (s *Site) Suggest(name, value string) {
	if _, set := s.values[name]; !set {
		s.values[name] = property{Value: value, Source: config.GeneratedSource(value)}
	}
}

// Write fills a directory that can serve as HADOOP_CONF_DIR, even while clients
// read it. First on a class path, its four site files hide any that a jar bundles.
func (s *Site) Write(dir string) error {
	files := map[string][]property{"core": nil, "hdfs": nil, "mapred": nil, "yarn": nil}
	for _, name := range slices.Sorted(maps.Keys(s.values)) {
		p := s.values[name]
		p.Name, p.Final = name, p.Final && s.Final
		files[partOf(name)] = append(files[partOf(name)], p)
	}
	if err := durable.MkdirAll(dir); err != nil {
		return err
	}
	if err := s.writeToken(dir); err != nil {
		return err
	}
	for part, properties := range files {
		text, err := xml.MarshalIndent(siteFile{Properties: properties}, "", "  ")
		if err != nil {
			return err
		}
		if err := UpdateFile(filepath.Join(dir, part+"-site.xml"), xml.Header+string(text)+"\n"); err != nil {
			return err
		}
	}
	logFile := filepath.Join(dir, "log4j.properties")
	if _, err := os.Stat(logFile); err == nil { // the user may have changed it
		return nil
	}
	return UpdateFile(logFile, logging)
}

// UpdateFile replaces a file of a configuration whole, unless it holds text already.
func UpdateFile(file, text string) error {
	if old, err := os.ReadFile(file); err == nil && bytes.Equal(old, []byte(text)) {
		return nil
	}
	return durable.WriteFile(file, []byte(text))
}

// partOf says which site file a setting belongs in. In an earlier one, that
// part's defaults would override it.
func partOf(name string) string {
	switch prefix, _, _ := strings.Cut(name, "."); prefix {
	case "dfs":
		return "hdfs"
	case "mapreduce", "mapred":
		return "mapred"
	case "yarn":
		return "yarn"
	default:
		return "core"
	}
}

type siteFile struct {
	XMLName    xml.Name   `xml:"configuration"`
	Properties []property `xml:"property"`
}

type property struct {
	Name   string `xml:"name"`
	Value  string `xml:"value"`
	Final  bool   `xml:"final,omitempty"`
	Source string `xml:"source,omitempty"`
}
