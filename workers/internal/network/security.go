package network

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"google.golang.org/grpc/status"
)

// Errors in the settings of a node.
var (
	ErrAddress  = errors.New("bad address")
	ErrInsecure = errors.New("mutual TLS is needed")
)

// LoadTLS reads the PEM files of mutual TLS: the certificate of the authority that both ends trust,
// and this machine's certificate and key.
func LoadTLS(authority, certificate, key string) (*tls.Config, error) {
	pair, err := tls.LoadX509KeyPair(certificate, key)
	if err != nil {
		return nil, fmt.Errorf("the certificate %s with the key %s: %w", certificate, key, err)
	}
	text, err := os.ReadFile(authority)
	if err != nil {
		return nil, err
	}
	trusted := x509.NewCertPool()
	if !trusted.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s holds no certificate in PEM form", authority)
	}
	// Every node is both a server and a client. Its peers could only tell that it hung up.
	for _, usage := range []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth} {
		options := x509.VerifyOptions{Roots: trusted, Intermediates: intermediatesOf(pair), KeyUsages: []x509.ExtKeyUsage{usage}}
		if _, err := pair.Leaf.Verify(options); err != nil {
			return nil, fmt.Errorf("%s must be signed by %s, for both servers and clients: %w", certificate, authority, err)
		}
	}
	return &tls.Config{
		Certificates: []tls.Certificate{pair}, RootCAs: trusted, ClientCAs: trusted,
		ClientAuth: tls.RequireAndVerifyClientCert, MinVersion: tls.VersionTLS13,
	}, nil
}

func intermediatesOf(pair tls.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, der := range pair.Certificate[1:] {
		if certificate, err := x509.ParseCertificate(der); err == nil {
			pool.AddCert(certificate)
		}
	}
	return pool
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

func checkSecurity(address, host string, security *tls.Config) error {
	switch {
	case security == nil && !isLoopback(host):
		return fmt.Errorf("%w for %s, which is not a loopback address", ErrInsecure, address)
	case security == nil:
	case security.ClientAuth != tls.RequireAndVerifyClientCert || security.ClientCAs == nil || security.InsecureSkipVerify:
		return fmt.Errorf("%w: the TLS settings must verify both servers and clients, against an authority of your own", ErrInsecure)
	}
	return nil
}

// explain words the failure of a connection, which gRPC gives only as text.
func explain(err error, secure bool) string {
	text := status.Convert(err).Message()
	if _, quoted, ok := strings.Cut(text, `desc = "`); ok {
		text = strings.ReplaceAll(strings.TrimSuffix(quoted, `"`), `\"`, `"`)
	}
	text = strings.TrimPrefix(strings.TrimPrefix(text, "transport: "), "Error while dialing: ")
	switch {
	case strings.HasPrefix(text, "dial "):
		return text
	case secure:
		return text + " (does it use TLS, with the same authority?)"
	}
	return text + " (does it ask for a certificate?)"
}
