package googletest

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"strings"
	"sync"
	"time"
)

// Account is the only service account that the token service knows.
const Account = "zonegate@example.iam.gserviceaccount.com"

var signingKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	return key
})

// Key returns a service account key in JSON, whose token service is this server.
func (s *Server) Key(account string) string {
	der, _ := x509.MarshalPKCS8PrivateKey(signingKey()) // takes every valid RSA key
	key, _ := json.Marshal(map[string]string{
		"type":         "service_account",
		"client_email": account,
		"private_key":  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})),
		"token_uri":    s.URL + "/token",
	})
	return string(key)
}

// RevokeTokens ends every access token given so far.
func (s *Server) RevokeTokens() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.tokens)
}

func (s *Server) grant(w http.ResponseWriter, r *http.Request) {
	if r.PostFormValue("grant_type") != "urn:ietf:params:oauth:grant-type:jwt-bearer" || !s.accepts(r.PostFormValue("assertion")) {
		reply(w, http.StatusBadRequest, map[string]string{"error": "invalid_grant", "error_description": "Invalid grant."})
		return
	}
	token := "ya29." + rand.Text()
	s.tokens[token] = true
	reply(w, http.StatusOK, map[string]any{"access_token": token, "token_type": "Bearer", "expires_in": 3599})
}

func (s *Server) accepts(assertion string) bool {
	parts := strings.Split(assertion, ".")
	if len(parts) != 3 {
		return false
	}
	payload, payloadErr := base64.RawURLEncoding.DecodeString(parts[1])
	signature, signatureErr := base64.RawURLEncoding.DecodeString(parts[2])
	sum := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
	var claims struct {
		Iss, Scope, Aud string
		Exp             int64
	}
	return payloadErr == nil && signatureErr == nil && json.Unmarshal(payload, &claims) == nil &&
		rsa.VerifyPKCS1v15(&signingKey().PublicKey, crypto.SHA256, sum[:], signature) == nil &&
		claims.Iss == Account && claims.Aud == s.URL+"/token" && claims.Exp > time.Now().Unix() &&
		claims.Scope == "https://www.googleapis.com/auth/ndev.clouddns.readwrite"
}
