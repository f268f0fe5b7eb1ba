// Package metrics serves a node's /metrics, in Prometheus's format.
//
// Only calls are counted here. All else is read from the node when it is asked
// for, so no other package knows of Prometheus, and a user's program that imports
// the client does not link it. No label holds anything that a caller chooses.
package metrics

import (
	"errors"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"gofs/internal/fserr"
	"gofs/internal/version"
	"gofs/internal/web"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/listen"
)

const (
	prefix = "gofs_"
	// maxScrapes bounds what impatient callers can cost.
	maxScrapes = 4
)

// Node is a namenode or a datanode.
type Node interface {
	HTTP() *web.Server
	IPC() *ipc.Server
	Ports() []*listen.Port
}

// Serve adds /metrics to a node that is not running yet, for any identified caller.
func Serve(node Node, sources ...Source) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	for _, source := range append(sources, build, ports(node.Ports())) {
		registry.MustRegister(source)
	}
	node.IPC().Observe(countCalls(registry))

	page := promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes})
	node.HTTP().Handle("metrics", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, err := node.HTTP().Identify(r); {
		case errors.Is(err, fserr.Busy):
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		case err != nil:
			http.Error(w, err.Error(), http.StatusUnauthorized)
		default:
			page.ServeHTTP(w, r)
		}
	}))
}

// Source reads some of a node's state at each scrape.
type Source func(samples)

// Describe names no metrics, since which there are depends on the state.
func (Source) Describe(chan<- *prometheus.Desc) {}

// Collect makes a Source a [prometheus.Collector].
func (s Source) Collect(out chan<- prometheus.Metric) { s(out) }

// samples takes the values of one scrape. A label is a name and a value.
type samples chan<- prometheus.Metric

func (s samples) gauge(name, help string, value int64, labels ...string) {
	s.add(prometheus.GaugeValue, name, help, value, labels)
}

func (s samples) counter(name, help string, value int64, labels ...string) {
	s.add(prometheus.CounterValue, name, help, value, labels)
}

func (s samples) flag(name, help string, set bool) {
	var value int64
	if set {
		value = 1
	}
	s.gauge(name, help, value)
}

func (s samples) add(kind prometheus.ValueType, name, help string, value int64, pairs []string) {
	labels := prometheus.Labels{}
	for i := 0; i < len(pairs); i += 2 {
		labels[pairs[i]] = pairs[i+1]
	}
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc(prefix+name, help, nil, labels), kind, float64(value))
}

func build(s samples) {
	s.gauge("build_info", "Always 1; its label is the version of gofs.", 1, "version", version.String())
}

func ports(all []*listen.Port) Source {
	return func(s samples) {
		for _, port := range all {
			counts := port.Counts()
			for caller, open := range map[string]int{"unidentified": counts.Unidentified, "client": counts.Clients, "node": counts.Nodes} {
				s.gauge("connections", "Open connections.", int64(open), "port", port.Name, "caller", caller)
			}
			s.counter("refusals_total", "Connections and requests refused for lack of a right, or past a limit.", counts.Refusals, "port", port.Name)
		}
	}
}
