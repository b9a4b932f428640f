package gitea

import (
	"context"
	"net/http"

	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

// Webhook calls wake for each delivery that is signed with the secret. An empty secret refuses all
// of them. The payload is neither parsed nor kept. wake must not block.
func Webhook(secret func(context.Context) (string, error), wake func()) http.Handler {
	return forgehttp.Webhook(secret, wake)
}
