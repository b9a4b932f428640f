package kubestatus

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	// maxText and maxPacked together leave a quarter of a ConfigMap's 1 MiB free.
	maxText, maxPacked = 256 << 10, 512 << 10
	// maxList bounds the JSON of each list in a status, and maxUnpacked that of the whole.
	maxList, maxUnpacked = 1 << 20, 12 << 20
	// maxItems bounds the length of each list.
	maxItems = 2000
	maxName  = 256
)

// packer packs one status after another. From one to the next nearly every item stays as it is, so it keeps what it
// has encoded and compressed. The zero value is ready for use.
type packer struct {
	records recordEncoder
	zipper  zipper
}

// list is one of a status's lists: its key in the JSON, and the JSON of each item that fits.
type list struct {
	key   string
	items [][]byte
}

// pack returns the status, cut to fit, and its gzipped JSON of at most maxPacked bytes.
// Every list gets the same room, so that the longest are cut first.
func (p *packer) pack(whole report.Status) (report.Status, []byte, error) {
	whole.Owner, whole.Leader = clip(whole.Owner, maxName), clip(whole.Leader, maxName)
	for room := maxList; room > 0; room /= 2 {
		s := whole
		fit(&s.Readings, room, &s.Omitted.Readings) // they stay in the head, with the other times
		lists := []list{
			{key: "teams", items: fit(&s.Teams, room, &s.Omitted.Teams)},
			{key: "problems", items: fit(&s.Problems, room, &s.Omitted.Problems)},
			{key: "changes", items: fit(&s.Changes, room, &s.Omitted.Changes)},
			{key: "applies", items: fit(&s.Applies, room, &s.Omitted.Applies)},
			{key: "records", items: p.fitRecords(&s.Records, room, &s.Omitted.Records)},
			{key: "unwanted", items: fit(&s.Unwanted, room, &s.Omitted.Unwanted)},
			{key: "pins", items: fit(&s.Pins, room, &s.Omitted.Pins)},
		}
		head, err := encodeHead(s, lists)
		if err != nil {
			return s, nil, err
		}
		if packed, err := p.zipper.zip(head, lists); err != nil || len(packed) <= maxPacked {
			return s, packed, err
		}
	}
	return whole, nil, fmt.Errorf("the status does not fit in %d bytes", maxPacked)
}

// encodeHead returns the status as a JSON object that lacks the lists that have items, and its closing brace.
func encodeHead(s report.Status, lists []list) ([]byte, error) {
	s.Teams, s.Problems, s.Changes, s.Applies = []report.Team{}, []record.Problem{}, []report.Change{}, []report.Apply{}
	s.Records, s.Unwanted, s.Pins = []report.Record{}, nil, nil
	text, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(text, &fields); err != nil {
		return nil, err
	}
	for _, l := range lists {
		if len(l.items) > 0 {
			delete(fields, l.key)
		}
	}
	text, err = json.Marshal(fields)
	return bytes.TrimSuffix(text, []byte("}")), err
}

// fit cuts a list down to the first items whose JSON fits in room, and returns that JSON. It adds the rest to omitted.
func fit[T any](items *[]T, room int, omitted *int) [][]byte {
	order := make([]int, len(*items))
	for i := range order {
		order[i] = i
	}
	return fitInOrder(items, order, func(i int) ([]byte, error) { return json.Marshal(&(*items)[i]) }, room, omitted)
}

// fitRecords is fit, except that the records that are synced are the first to be cut.
func (p *packer) fitRecords(records *[]report.Record, room int, omitted *int) [][]byte {
	var unsynced, synced []int
	for i := range *records {
		if (*records)[i].State == reconcile.SetSynced {
			synced = append(synced, i)
		} else {
			unsynced = append(unsynced, i)
		}
	}
	encoded := p.records.encode(*records)
	return fitInOrder(records, append(unsynced, synced...), func(i int) ([]byte, error) { return encoded[i].text, encoded[i].err }, room, omitted)
}

// fitInOrder gives out the room in the order of the given indexes, and leaves the items that get some in their own order.
// It passes over an item so large that it would crowd out the others. It does not modify the slice that it was given.
func fitInOrder[T any](items *[]T, order []int, encode func(index int) ([]byte, error), room int, omitted *int) [][]byte {
	all, left, count := *items, room, 0
	encoded := make([][]byte, len(all))
	for _, i := range order[:min(len(order), maxItems)] {
		text, err := encode(i)
		if err != nil || len(text) > room/4 {
			continue
		}
		left -= len(text) + 1
		if left < 0 {
			break
		}
		encoded[i] = text
		count++
	}
	if count == len(all) {
		return encoded
	}
	*items = make([]T, 0, count)
	for i := range all {
		if encoded[i] != nil {
			*items = append(*items, all[i])
		}
	}
	*omitted += len(all) - count
	return slices.DeleteFunc(encoded, func(text []byte) bool { return text == nil })
}

func unpack(packed []byte) (report.Status, error) {
	unzipper, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return report.Status{}, err
	}
	text, err := io.ReadAll(io.LimitReader(unzipper, maxUnpacked))
	if err != nil {
		return report.Status{}, err
	}
	var status report.Status
	if err := json.Unmarshal(text, &status); err != nil {
		return report.Status{}, err
	}
	return status, nil
}
