package report

import (
	"cmp"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// A Server shows a report as it grows.
type Server struct {
	server http.Server
	url    string
}

// Serve serves the page at / and metrics at /metrics. The address is HOST:PORT, or a port of the
// loopback interface.
func Serve(address string, report *Report, metrics prometheus.Gatherer) (*Server, error) {
	address = strings.TrimSuffix(strings.TrimPrefix(address, "http://"), "/")
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		port = address
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return nil, err
	}
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}))
	routes.Handle("/", report.Handler())
	s := &Server{url: "http://" + listener.Addr().String()}
	s.server = http.Server{Handler: routes, ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute}
	go func() { _ = s.server.Serve(listener) }() // it ends with Close
	return s, nil
}

// URL returns where the page is.
func (s *Server) URL() string { return s.url }

// Close stops serving.
func (s *Server) Close() error { return s.server.Close() }
