package githubtest

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const installationID = 7

// SetToken replaces the accepted token, and revokes the App's installation tokens.
func (s *Server) SetToken(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opts.Token = token
	clear(s.installTokens)
}

func (s *Server) checkToken(token string) (login string, ok bool) {
	switch {
	case token != s.opts.Token:
		return "zonegate[bot]", time.Now().Before(s.installTokens[token])
	case s.opts.Actions:
		return "github-actions[bot]", true
	default:
		return "zonegate", true
	}
}

func (s *Server) checkJWT(token string) (login string, ok bool) {
	if s.opts.AppKey == nil {
		return "", false
	}
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return s.opts.AppKey, nil },
		jwt.WithValidMethods([]string{"RS256"}), jwt.WithExpirationRequired(), jwt.WithIssuedAt(),
		jwt.WithIssuer(strconv.FormatInt(s.opts.AppID, 10)))
	return "", err == nil && claims.IssuedAt != nil && time.Until(claims.ExpiresAt.Time) <= 10*time.Minute
}

func (s *Server) getApp(call) (int, any) {
	return http.StatusOK, object{"id": s.opts.AppID, "slug": "zonegate"}
}

func (s *Server) getInstallation(call) (int, any) {
	return http.StatusOK, object{"id": installationID, "permissions": s.permissions()}
}

func (s *Server) createToken(call) (int, any) {
	token, expires := "ghs_"+rand.Text(), time.Now().Add(time.Hour).UTC().Truncate(time.Second)
	s.installTokens[token] = expires
	return http.StatusCreated, object{"token": token, "expires_at": expires}
}

func (s *Server) getUser(c call) (int, any) {
	if strings.HasSuffix(c.login, "[bot]") {
		return refuse(http.StatusForbidden, "Resource not accessible by integration")
	}
	return http.StatusOK, object{"login": c.login}
}

func (s *Server) graphQL(c call) (int, any) {
	var in struct{ Query string }
	if json.NewDecoder(c.Body).Decode(&in) != nil || in.Query != "{viewer{login}}" {
		return http.StatusOK, object{"errors": []object{{"message": "the stand-in knows only {viewer{login}}"}}}
	}
	return http.StatusOK, object{"data": object{"viewer": object{"login": c.login}}}
}
