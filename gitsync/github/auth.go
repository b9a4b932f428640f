package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/golang-jwt/jwt/v5"
	gh "github.com/google/go-github/v60/github"

	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

type secretFunc = func(context.Context) (string, error)

type credentials interface {
	token(ctx context.Context) (string, error)
	// login is the author of what is written with the token.
	login(ctx context.Context) (string, error)
	// refused reports that GitHub no longer takes the token.
	refused()
}

// tokenAuth is a token that the operator supplies, and may replace with another account's.
type tokenAuth struct {
	read secretFunc
	api  *gh.Client

	mu                   forgehttp.Lock
	lastToken, lastLogin string
}

func (a *tokenAuth) refused() {}

func (a *tokenAuth) token(ctx context.Context) (string, error) {
	return forgehttp.ReadToken(ctx, "GitHub", a.read)
}

func (a *tokenAuth) login(ctx context.Context) (string, error) {
	if err := a.mu.Acquire(ctx); err != nil {
		return "", err
	}
	defer a.mu.Release()
	token, err := a.token(ctx)
	if err != nil {
		return "", err
	}
	if token == a.lastToken {
		return a.lastLogin, nil
	}
	user, _, err := a.api.Users.Get(ctx, "")
	login := user.GetLogin()
	if statusCode(err) == http.StatusForbidden {
		login, err = a.viewer(ctx)
	}
	if err != nil {
		return "", err
	}
	if login == "" {
		return "", errors.New("the answer does not say whose the token is")
	}
	a.lastToken, a.lastLogin = token, login
	return login, nil
}

// viewer asks GraphQL, which also names the bot behind an installation's or an Actions token.
func (a *tokenAuth) viewer(ctx context.Context) (string, error) {
	path := "graphql"
	if strings.HasSuffix(a.api.BaseURL.Path, "/api/v3/") {
		path = "../graphql"
	}
	req, err := a.api.NewRequest(http.MethodPost, path, map[string]string{"query": "{viewer{login}}"})
	if err != nil {
		return "", err
	}
	var answer struct {
		Data struct{ Viewer struct{ Login string } }
	}
	if _, err := a.api.Do(ctx, req, &answer); err != nil || answer.Data.Viewer.Login == "" {
		return "", err
	}
	return strings.TrimSuffix(answer.Data.Viewer.Login, botSuffix) + botSuffix, nil
}

const (
	botSuffix = "[bot]"
	// renewBefore leaves a token enough life for a long fetch.
	renewBefore = 10 * time.Minute
)

// appAuth trades an App's key for installation tokens that reach only the one repository.
type appAuth struct {
	id        int64
	key       secretFunc
	org, repo string
	api       *gh.Client
	now       func() time.Time
	revoked   atomic.Bool

	mu            forgehttp.Lock
	current, slug string
	expires       time.Time
}

func (a *appAuth) refused() { a.revoked.Store(true) }

func (a *appAuth) jwt(ctx context.Context) (string, error) {
	pem, err := a.key(ctx)
	if err != nil {
		return "", fmt.Errorf("reading the App's private key: %w", err)
	}
	key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(pem))
	if err != nil {
		return "", errors.New("the App's private key is not an RSA key in PEM form")
	}
	now := a.now()
	return jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer:    strconv.FormatInt(a.id, 10),
		IssuedAt:  jwt.NewNumericDate(now.Add(-time.Minute)),
		ExpiresAt: jwt.NewNumericDate(now.Add(8 * time.Minute)),
	}).SignedString(key)
}

func (a *appAuth) token(ctx context.Context) (string, error) {
	if err := a.mu.Acquire(ctx); err != nil {
		return "", err
	}
	defer a.mu.Release()
	if a.revoked.Swap(false) {
		a.expires = time.Time{}
	}
	if a.now().Add(renewBefore).Before(a.expires) {
		return a.current, nil
	}
	// The id is looked up each time, as installing the App again changes it.
	installation, _, err := a.api.Apps.FindRepositoryInstallation(ctx, a.org, a.repo)
	if err != nil {
		return "", fmt.Errorf("finding the installation of App %d on %s/%s: %w", a.id, a.org, a.repo, err)
	}
	scope := &gh.InstallationTokenOptions{Repositories: []string{a.repo}}
	token, _, err := a.api.Apps.CreateInstallationToken(ctx, installation.GetID(), scope)
	if err != nil {
		return "", fmt.Errorf("getting a token for App %d: %w", a.id, err)
	}
	if token.GetToken() == "" {
		return "", fmt.Errorf("getting a token for App %d: the answer holds none", a.id)
	}
	// The slug is read again too, as the App may have been renamed.
	a.current, a.expires, a.slug = token.GetToken(), token.GetExpiresAt().Time, ""
	return a.current, nil
}

func (a *appAuth) login(ctx context.Context) (string, error) {
	if err := a.mu.Acquire(ctx); err != nil {
		return "", err
	}
	defer a.mu.Release()
	if a.slug == "" {
		app, _, err := a.api.Apps.Get(ctx, "")
		if err != nil {
			return "", err
		}
		a.slug = app.GetSlug()
		if a.slug == "" {
			return "", errors.New("the answer does not name the App")
		}
	}
	return a.slug + botSuffix, nil
}
