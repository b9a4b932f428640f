package azure

import "github.com/zonegate/zonegate/zones/record"

// service holds what differs between Azure DNS and Azure Private DNS.
type service struct {
	public bool
	// collection and listing are the parts of a path that name the zones, and all the sets of one.
	collection, listing string
	version             string
	types               []record.Type
	// perMinute is how often Azure allows each operation in one zone.
	perMinute map[operation]int
}

var publicDNS = service{
	public:     true,
	collection: "dnsZones",
	listing:    "all",
	version:    "2018-05-01",
	types:      []record.Type{record.A, record.AAAA, record.CAA, record.CNAME, record.MX, record.NS, record.PTR, record.SRV, record.TXT},
	perMinute:  map[operation]int{getZone: 1000, listSets: 60, getSet: 2000, createSet: 200, updateSet: 200, deleteSet: 200},
}

var privateDNS = service{
	collection: "privateDnsZones",
	listing:    "ALL",
	version:    "2024-06-01",
	types:      []record.Type{record.A, record.AAAA, record.CNAME, record.MX, record.PTR, record.SRV, record.TXT},
	perMinute:  map[operation]int{getZone: 200, listSets: 100, getSet: 200, createSet: 60, updateSet: 60, deleteSet: 60},
}
