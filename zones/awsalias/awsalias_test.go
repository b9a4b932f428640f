package awsalias_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/zones/awsalias"
)

func TestLookup(t *testing.T) {
	for name, want := range map[string]awsalias.Target{
		"a-1.eu-west-2.elb.amazonaws.com.":                   {Kind: awsalias.ApplicationBalancer, ZoneID: "ZHURV8PSTC4K8", IPv6: true},
		"a-1.elb.eu-west-2.amazonaws.com.":                   {Kind: awsalias.NetworkBalancer, ZoneID: "ZD4D7Y8KGAS4G", IPv6: true},
		"d1.cloudfront.net.":                                 {Kind: awsalias.CloudFront, ZoneID: "Z2FDTNDATAQYW2", IPv6: true},
		"s3-website-eu-west-1.amazonaws.com.":                {Kind: awsalias.S3Website, ZoneID: "Z1BKCTXD74EZPE"},
		"s3-website.eu-west-2.amazonaws.com.":                {Kind: awsalias.S3Website, ZoneID: "Z3GKZC51ZF0DB4"},
		"d-1.execute-api.eu-west-2.amazonaws.com.":           {Kind: awsalias.APIGateway, ZoneID: "ZJ5UAJN8Y3Z2Q"},
		"vpce-1-a.execute-api.eu-west-2.vpce.amazonaws.com.": {Kind: awsalias.VPCEndpoint, ZoneID: "Z7K1066E3PUKB"},
		"a1.awsglobalaccelerator.com.":                       {Kind: awsalias.GlobalAccelerator, ZoneID: "Z2BJ6XQ5FK7U4H"},
		"a1.dualstack.awsglobalaccelerator.com.":             {Kind: awsalias.GlobalAccelerator, ZoneID: "Z2BJ6XQ5FK7U4H", IPv6: true},
		"shop.eba-1.eu-west-2.elasticbeanstalk.com.":         {Kind: awsalias.Beanstalk, ZoneID: "Z1GKAAAUGATPF1"},
		"example.com.":           {Kind: awsalias.SameZone},
		"dualstack.example.com.": {Kind: awsalias.SameZone},
	} {
		want.Name = name
		if got, ok := awsalias.Lookup("example.com", name); !ok || got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	const balancer = "a-1.eu-west-2.elb.amazonaws.com."
	if got, _ := awsalias.Lookup("example.com", awsalias.DualStack+balancer); got.Name != balancer {
		t.Errorf("got %+v, want it without the prefix", got)
	}
}

func TestCheck(t *testing.T) {
	for target, want := range map[string]string{
		"example.com.":                        "<nil>",
		"www.example.com.":                    "to its own name",
		"notexample.com.":                     "not to notexample.com.",
		"old.elasticbeanstalk.com.":           "use a CNAME",
		"s3-website.xx-none-1.amazonaws.com.": "in a known region",
		"www.example.com.s3-website.eu-west-2.amazonaws.com.": "write s3-website.eu-west-2.amazonaws.com,",
	} {
		if err := awsalias.Check("example.com", "www.example.com", target); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", target, err, want)
		}
	}
}
