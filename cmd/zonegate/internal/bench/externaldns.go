//go:build linux

package main

import "fmt"

// externalDNS is the command by which external-dns publishes the cluster's Ingresses at a site. Where
// a flag departs from the default, it is in external-dns's favour or needed for the same records.
func externalDNS(c cluster, s site, flags ...string) []string {
	return append([]string{
		"external-dns", "--kubeconfig=" + c.Kubeconfig, "--source=ingress", "--policy=sync",
		"--registry=txt", "--txt-owner-id=bench", "--domain-filter=" + string(ingressZone),
		"--provider=rfc2136", "--rfc2136-host=" + s.host, "--rfc2136-port=" + s.port, "--rfc2136-zone=" + string(ingressZone),
		"--rfc2136-tsig-keyname=" + s.KeyName, "--rfc2136-tsig-secret=" + s.Secret, "--rfc2136-tsig-secret-alg=" + s.Algorithm,
		"--rfc2136-tsig-axfr", fmt.Sprintf("--rfc2136-min-ttl=%ds", ttl),
		// The default is 50. A batch of 400 markers nearly fills the 64 KiB that a message may have.
		"--rfc2136-batch-change-size=400",
		// At the default level it logs a line for each record that it writes.
		"--log-level=warning",
		"--metrics-address=127.0.0.1:0",
	}, flags...)
}
