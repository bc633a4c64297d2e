package service

import (
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// TokenVariable names the environment's token. A flag would show it to every user, and results would record it.
const TokenVariable = "BATON_TOKEN"

func refusal(status int, format string, args ...any) *huma.ErrorModel {
	return &huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: fmt.Sprintf(format, args...)}
}

var errNoToken = refusal(http.StatusForbidden, "other machines can reach this address, so the API changes nothing unless Baton is started with %s set", TokenVariable)

// A guard decides which requests may change something.
type guard struct {
	token    string
	loopback bool
	hosts    []string
}

func newGuard(access Access, host string, listening net.Addr) guard {
	own, _ := os.Hostname() // without it, there is one name less
	short, _, _ := strings.Cut(own, ".")
	g := guard{token: access.Token, loopback: listening.(*net.TCPAddr).IP.IsLoopback()}
	for _, name := range append([]string{"localhost", host, own, short}, access.Hosts...) {
		if name != "" {
			g.hosts = append(g.hosts, bareHost(name))
		}
	}
	return g
}

func bareHost(host string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: host}).Hostname()), ".")
}

func (g guard) closed() bool { return !g.loopback && g.token == "" }

// check returns nil for a request that may go on.
func (g guard) check(request *http.Request) *huma.ErrorModel {
	scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	switch {
	case request.Method == http.MethodGet || request.Method == http.MethodHead:
	case !g.knows(request):
		return refusal(http.StatusForbidden, "the Host %.100q is not known as a name of this machine: --allow-host adds one", request.Host)
	case new(http.CrossOriginProtection).Check(request) != nil:
		return refusal(http.StatusForbidden, "a page of another Origin cannot change anything")
	case g.closed():
		return errNoToken
	case g.token != "" && (!strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(strings.TrimSpace(token)), []byte(g.token)) != 1):
		return refusal(http.StatusUnauthorized, "a change needs the header Authorization: Bearer, with the %s that Baton was started with", TokenVariable)
	}
	return nil
}

// knows keeps out a page whose own name has been made to lead here, and which is thus of the same origin.
func (g guard) knows(request *http.Request) bool {
	host := bareHost(request.Host)
	address, local := net.ParseIP(host), request.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return slices.Contains(g.hosts, host) || address.IsLoopback() || address.IsUnspecified() || address.Equal(local.IP)
}
