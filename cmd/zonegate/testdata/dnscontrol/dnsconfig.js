// ir.json is the IR of this file, as DNSControl 4 makes it. raw.json is the same before normalisation, as with --raw.
var NONE = NewRegistrar("none");
var CF = NewDnsProvider("cloudflare");
var R53 = NewDnsProvider("r53");
var LAN = NewDnsProvider("lan");

D("example.test", NONE, DnsProvider(LAN),
  A("@", "192.0.2.1"),
  A("@", "192.0.2.2"),
  AAAA("Upper", "2001:DB8::1", TTL("1h")),
  A("full.example.test.", "192.0.2.3"),
  CNAME("www", "@"),
  CNAME("short", "full"),
  ALIAS("flat", "host.example.net."),
  MX("@", 10, "full"),
  MX("nomail", 0, "."),
  NS("child", "ns.example.net."),
  DS("child", 2371, 13, 2, "ABABABABABABABABABABABABABABABABABABABABABABABABABABABABABABABAB"),
  TXT("@", 'v=DMARC1; say "hi" \\ there'),
  TXT("parts", ["one", "two"]),
  TXT("quoted", '"x"'),
  CAA("@", "issue", "ca.example; account=1", CAA_CRITICAL),
  SRV("_sip._tcp", 0, 5, 5060, "full"),
  NAPTR("sip", 100, 10, "U", "E2U+sip", "!^(.*)$!sip:\\1@example.test!", ""),
  SSHFP("full", 1, 1, "66c7d5540b7d75a1fb4c84febfa178ad99bdd67c"),
  TLSA("_443._tcp", 3, 1, 1, "abababababababababababababababababababababababababababababababab"),
  SMIMEA("x", 3, 0, 1, "abababababababababababababababababababababababababababababababab"),
  HTTPS("@", 1, ".", "alpn=h2,h3 port=8443"),
  SVCB("_dns", 0, "full.example.test.", ""),
  LOC("place", 42, 21, 54, "N", 71, 6, 18, "W", -24, 30, 10, 10),
  DNAME("old", "example.net."),
  DHCID("lease", "AAIBY2/AuCccgoJbsaxcQc9TUapptP69lOjxfNuVAA2kjEA="),
  OPENPGPKEY("x._openpgpkey", "01020304"),
  RP("who", "admin.example.test.", "parts.example.test."),
  SOA("@", "ns.example.net.", "admin.example.net.", 3600, 600, 604800, 1440),
  IGNORE("printer", "A,AAAA"),
  IGNORE("**.lab"),
  IGNORE("_acme-challenge.**", "TXT"),
  IGNORE("@", "MX", "*.mail.example.net."),
  NO_PURGE
);
D_EXTEND("shop.example.test", CNAME("www", "front"), A("front", "192.0.2.4"));

D("cloudflare.test", NONE, DnsProvider(CF), DefaultTTL(1), CF_PROXY_DEFAULT_ON,
  ALIAS("@", "host.example.net."),
  A("app", "192.0.2.1"),
  A("mail", "192.0.2.2", CF_PROXY_OFF, TTL(600)),
  TXT("note", "hello"),
  CF_TEMP_REDIRECT("cloudflare.test/a/*", "https://example.net/$1"),
  CF_TEMP_REDIRECT("cloudflare.test/b/*", "https://example.net/$1")
);

D("aws.test", NONE, DnsProvider(R53),
  R53_ALIAS("@", "A", "d111111abcdef8.cloudfront.net.", R53_ZONE("Z2FDTNDATAQYW2")),
  R53_ALIAS("@", "AAAA", "d111111abcdef8.cloudfront.net.", R53_ZONE("Z2FDTNDATAQYW2")),
  A("host", "192.0.2.1"),
  R53_ALIAS("www", "A", "host"),
  A("api", "192.0.2.1", R53_WEIGHT(10, "blue")),
  A("api", "192.0.2.2", R53_WEIGHT(90, "green"))
);

D("split.test!inside", NONE, DnsProvider(LAN), A("www", "10.0.0.1"), A("nas", "10.0.0.2"));
D("split.test!outside", NONE, DnsProvider(R53), A("www", "192.0.2.1"));
D(REV("192.0.2.0/24"), NONE, DnsProvider(LAN), PTR("192.0.2.3", "full.example.test."));
D("bücher.test", NONE, DnsProvider(LAN), A("straße", "192.0.2.1"));
