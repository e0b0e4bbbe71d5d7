package serve

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// securityHeaders let a page load nothing but this server's own files, and no other page frame it.
var securityHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; " +
		"img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	"Cache-Control":                "no-store",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	// With "no-referrer", a browser would give the page's own forms the origin "null".
	"Referrer-Policy":        "same-origin",
	"X-Content-Type-Options": "nosniff",
}

// loopbackNames are the hosts that a request may name. Any port will do, since a tunnel has its own.
var loopbackNames = []string{"127.0.0.1", "localhost", "::1"}

// guard passes on only the requests that show the token, and that no other site has made.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range securityHeaders {
			w.Header().Set(name, value)
		}
		switch {
		case !slices.Contains(loopbackNames, strings.ToLower(addressOf(r).Hostname())):
			// Another site may have pointed its own name at this machine.
			http.Error(w, "This server answers only to localhost and 127.0.0.1.", http.StatusForbidden)
		case isFromAnotherSite(r):
			http.Error(w, "This server takes no requests from other sites.", http.StatusForbidden)
		case r.Method == http.MethodGet && equal(r.URL.Query().Get("token"), s.opts.Token):
			s.logIn(w, r)
		case s.isLoggedIn(r):
			next.ServeHTTP(w, r)
		default:
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, `Open the link that "`+s.opts.Agent.Program+` serve" has printed, `+
				`or send its token as "Authorization: Bearer".`, http.StatusUnauthorized)
		}
	})
}

func addressOf(r *http.Request) *url.URL { return &url.URL{Scheme: "http", Host: r.Host} }

// isFromAnotherSite counts another port as another site. A browser names the origin of
// every form and script, and a program that names none has no cookie to be misused.
func isFromAnotherSite(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" && !strings.EqualFold(origin, addressOf(r).String()) {
		return true
	}
	return new(http.CrossOriginProtection).Check(r) != nil
}

// logIn trades the token in a link for a cookie, and takes it out of the address bar.
func (s *Server) logIn(w http.ResponseWriter, r *http.Request) {
	http.SetCookie(w, s.cookie(r))
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

// cookie does not hold the token itself, since a browser sends it to every port of this host.
func (s *Server) cookie(r *http.Request) *http.Cookie {
	const days = 30
	mac := hmac.New(sha256.New, []byte(s.opts.Token))
	mac.Write([]byte("cookie"))
	return &http.Cookie{
		Name:     "boucle-" + addressOf(r).Port(),
		Value:    hex.EncodeToString(mac.Sum(nil)),
		Path:     "/",
		MaxAge:   days * 24 * 60 * 60,
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode, // a strict one is not sent after a link from another site
	}
}

func (s *Server) isLoggedIn(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return equal(strings.TrimSpace(token), s.opts.Token)
	}
	wanted := s.cookie(r)
	return slices.ContainsFunc(r.CookiesNamed(wanted.Name), func(c *http.Cookie) bool {
		return equal(c.Value, wanted.Value)
	})
}

// equal compares in constant time. Nothing equals an empty secret.
func equal(given, secret string) bool {
	return secret != "" && hmac.Equal([]byte(given), []byte(secret))
}
