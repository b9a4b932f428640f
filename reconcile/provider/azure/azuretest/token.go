package azuretest

import (
	"crypto/rand"
	"net/http"
	"strings"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider/internal/standin"
)

// SetProof says what the token service accepts from now on, in the field client_secret or client_assertion.
func (s *Server) SetProof(field, proof string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.proofs[field] = proof
}

// RevokeTokens ends every access token that has been issued.
func (s *Server) RevokeTokens() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.tokens)
}

func (s *Server) issueToken(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	secret, assertion := r.PostFormValue("client_secret"), r.PostFormValue("client_assertion")
	// The description repeats the request, so that a test sees it if a client shows that.
	refuse := func(status int, code string, number int) {
		standin.Reply(w, status, object{"error": code, "error_codes": []int{number}, "error_description": "Refused: " + secret + assertion})
	}
	switch {
	case r.PathValue("tenant") != Tenant:
		refuse(http.StatusBadRequest, "invalid_request", 90002)
	case r.PostFormValue("grant_type") != "client_credentials":
		refuse(http.StatusBadRequest, "unsupported_grant_type", 70003)
	case r.PostFormValue("client_id") != Client:
		refuse(http.StatusBadRequest, "unauthorized_client", 700016)
	case r.PostFormValue("scope") != "http://"+r.Host+"/.default":
		refuse(http.StatusBadRequest, "invalid_scope", 70011)
	case (secret == "") == (assertion == ""):
		refuse(http.StatusUnauthorized, "invalid_client", 7000216)
	case secret != "" && secret != s.proofs["client_secret"]:
		refuse(http.StatusUnauthorized, "invalid_client", 7000215)
	case assertion != "" && r.PostFormValue("client_assertion_type") != "urn:ietf:params:oauth:client-assertion-type:jwt-bearer":
		refuse(http.StatusBadRequest, "invalid_request", 900144)
	case assertion != "" && assertion != s.proofs["client_assertion"]:
		refuse(http.StatusUnauthorized, "invalid_client", 700024)
	default:
		token := "eyJ" + rand.Text()
		s.tokens[token] = time.Now().Add(time.Duration(s.options.TokenSeconds) * time.Second)
		standin.Reply(w, http.StatusOK, object{"token_type": "Bearer", "expires_in": s.options.TokenSeconds, "access_token": token})
	}
}

func (s *Server) isAuthorized(r *http.Request) bool {
	token, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	return isBearer && time.Now().Before(s.tokens[token])
}
