// Package azure is the provider for Azure DNS and Azure Private DNS. It has been tested only against package azuretest.
//
// Azure has no transactions, so each Write changes one record set. A creation requires that the set is absent.
// Any other edit looks at the set first, and requires the etag that it saw, so nobody else's change is overwritten.
package azure

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"strings"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/reconcile/provider/internal/oauthapi"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	defaultURL               = "https://management.azure.com"
	defaultRequestsPerMinute = 600
)

// Options configures a Provider.
type Options struct {
	// Subscription is the id of the subscription that contains ResourceGroup.
	Subscription string
	// ResourceGroup is the name of the resource group that contains the zones.
	ResourceGroup string
	// Private picks Azure Private DNS instead of Azure DNS.
	Private bool
	// TenantID and ClientID name the application or managed identity. The defaults are the environment variables
	// AZURE_TENANT_ID and AZURE_CLIENT_ID.
	TenantID, ClientID string
	// ClientSecret is the application's secret. If it is nil, AZURE_CLIENT_SECRET is used, or else the workload
	// identity in AZURE_FEDERATED_TOKEN_FILE. Either is sent to AZURE_AUTHORITY_HOST, by default that of the public cloud.
	ClientSecret provider.Credential
	// URL is the Resource Manager's scheme and host. The default is https://management.azure.com.
	URL string
	// RequestsPerMinute bounds this Provider's requests; the default is 600. A larger value raises the pace of each
	// zone in proportion, and shortens the waits between retries, which makes tests against a stand-in quick.
	RequestsPerMinute int
}

// Provider reads and writes one resource group's public or private zones.
type Provider struct {
	api     *oauthapi.Client
	service *service
	pace    *pace
	quotas  knownQuotas
}

var _ provider.Provider = (*Provider)(nil)

var (
	subscriptionID = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)
	groupName      = regexp.MustCompile(`^[\pL\pN_().-]{0,89}[\pL\pN_()-]$`)
)

// New checks the options and takes the identity from the environment. It does no I/O. An identity that is missing is
// an error only on first use, so that a configuration can be checked where there are no credentials.
func New(options Options) (*Provider, error) {
	switch {
	case !subscriptionID.MatchString(options.Subscription):
		return nil, errors.New("the subscription must be a subscription's id, like 00000000-0000-0000-0000-000000000000")
	case !groupName.MatchString(options.ResourceGroup):
		return nil, errors.New("the resource group must be a resource group's name, like dns")
	case options.TenantID != "" && !tenantName.MatchString(options.TenantID):
		return nil, errBadTenant
	}
	service := &publicDNS
	if options.Private {
		service = &privateDNS
	}
	manager := httpapi.Hosted{
		DefaultURL:               defaultURL,
		Path:                     "/subscriptions/" + options.Subscription + "/resourceGroups/" + url.PathEscape(options.ResourceGroup),
		DefaultRequestsPerMinute: defaultRequestsPerMinute,
		BackoffRequests:          10,
		Explain:                  explain,
	}
	// Each of Azure's clouds takes only tokens that were made out to its own Resource Manager.
	scope := strings.TrimRight(cmp.Or(options.URL, defaultURL), "/") + "/.default"
	api, err := oauthapi.Connect(manager, options.URL, newIdentity(options, scope).login(), options.RequestsPerMinute)
	if err != nil {
		return nil, err
	}
	return &Provider{
		api:     api,
		service: service,
		pace:    newPace(service, options.RequestsPerMinute),
		quotas:  knownQuotas{byZone: map[record.Name]quota{}},
	}, nil
}

func (p *Provider) zonePath(zone record.Name) string {
	return "/providers/Microsoft.Network/" + p.service.collection + "/" + url.PathEscape(string(zone))
}

func (p *Provider) setPath(zone record.Name, key record.Key) string {
	return p.zonePath(zone) + "/" + string(key.Type) + "/" + url.PathEscape(key.Name.Relative(zone))
}
