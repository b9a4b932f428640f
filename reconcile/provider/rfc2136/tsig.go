package rfc2136

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"time"

	"github.com/miekg/dns"
)

// continuesChain reports whether a later message of a transfer is signed with HMAC-SHA256 as RFC 8945, section
// 5.3.1 says. It exists for speed: dns.TsigVerify unpacks every record a second time to find where the signature
// starts. A message that this function does not accept is passed on to dns.TsigVerify.
func continuesChain(wire []byte, signature *dns.TSIG, key, priorMAC string, now time.Time) bool {
	const headerLength, fixedFields, pointerLength = 12, 10, 2
	secret, keyErr := base64.StdEncoding.DecodeString(key)
	prior, priorErr := hex.DecodeString(priorMAC)
	given, macErr := hex.DecodeString(signature.MAC)
	skew := now.Unix() - int64(signature.TimeSigned)
	if errors.Join(keyErr, priorErr, macErr) != nil || signature.Algorithm != dns.HmacSHA256 || max(skew, -skew) > int64(signature.Fudge) {
		return false
	}
	// The key's name is spelled out or compressed. A wrong guess gives a wrong MAC.
	for _, nameLength := range []int{len(signature.Hdr.Name) + 1, pointerLength} {
		end := len(wire) - int(signature.Hdr.Rdlength) - fixedFields - nameLength
		if end < headerLength {
			continue
		}
		order := binary.BigEndian
		head := append(order.AppendUint16(nil, uint16(len(prior))), prior...)
		head = append(order.AppendUint16(head, signature.OrigId), wire[2:10]...)
		head = order.AppendUint16(head, order.Uint16(wire[10:])-1) // the signature is not counted
		mac := hmac.New(sha256.New, secret)
		mac.Write(head)
		mac.Write(wire[headerLength:end])
		mac.Write(order.AppendUint64(nil, signature.TimeSigned<<16|uint64(signature.Fudge)))
		if hmac.Equal(mac.Sum(nil), given) {
			return true
		}
	}
	return false
}
