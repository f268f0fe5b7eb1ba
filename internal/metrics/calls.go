package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"gofs/internal/audit"
	"gofs/internal/fserr"
)

// countCalls returns an observer for an RPC server.
func countCalls(registry *prometheus.Registry) func(method string, took time.Duration, err error) {
	seconds := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: prefix + "call_duration_seconds", Help: "Time taken by calls, those passed on to the leader included.",
		Buckets: prometheus.ExponentialBuckets(100e-6, 4, 9), // up to 6.6 s, past a wait for a leader
	}, []string{"method"})
	failures := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: prefix + "call_errors_total", Help: "Calls that ended in an error.",
	}, []string{"method", "cause"})
	registry.MustRegister(seconds, failures)
	return func(method string, took time.Duration, err error) {
		seconds.WithLabelValues(method).Observe(took.Seconds())
		if err != nil {
			failures.WithLabelValues(method, causeOf(err)).Inc()
		}
	}
}

// causeOf tells the errors that need an operator from those of daily use.
func causeOf(err error) string {
	switch audit.ResultOf(err) {
	case audit.Refused:
		return "refused"
	case audit.Unknown:
		return "interrupted"
	}
	switch fserr.KindOf(err) {
	case fserr.Retry, fserr.SafeMode, fserr.NoSpace, fserr.NoDatanodes:
		return "unavailable"
	case fserr.Other, fserr.Corrupt:
		return "other"
	default:
		return "request"
	}
}
