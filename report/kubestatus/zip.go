package kubestatus

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"hash/crc32"
	"io"

	"github.com/zonegate/zonegate/report"
)

// A gzip file may have several members, which every reader joins into one text (RFC 1952, section 2.2). The packed status
// uses that so that a change compresses only the text around it. The first member is the head, which has all the times. Each
// of the others is a run of items from one list. An item's checksum decides whether a run ends with it, so an item that comes or
// goes does not move the ends of other runs. The same lists always give the same bytes.

// itemsPerRun is the average length of a run. Shorter ones are quicker to compress again, but compress less well.
const itemsPerRun = 32

// zipper compresses the JSON of one status after another. The zero value is ready for use.
type zipper struct {
	writer *gzip.Writer
	// members has the gzip member of each run in the last status, by its text.
	members map[string]member
}

type member struct {
	text   string
	packed []byte
}

// zip returns the gzipped JSON object that begins with head and goes on with the lists that have items.
func (z *zipper) zip(head []byte, lists []list) ([]byte, error) {
	last := z.members
	z.members = make(map[string]member, len(last))
	first, err := z.compress(head)
	if err != nil {
		return nil, err
	}
	members := [][]byte{first}
	var run []byte
	endRun := func() error {
		known, found := last[string(run)]
		if !found {
			known.text = string(run)
			known.packed, err = z.compress(run)
		}
		if err != nil {
			return err
		}
		z.members[known.text] = known
		members, run = append(members, known.packed), run[:0]
		return nil
	}
	for _, l := range lists {
		for i, item := range l.items {
			if i == 0 {
				run = append(run, `,"`+l.key+`":[`...)
			} else {
				run = append(run, ',')
			}
			run = append(run, item...)
			isLast := i == len(l.items)-1
			if isLast {
				run = append(run, ']')
			}
			if isLast || crc32.ChecksumIEEE(item)%itemsPerRun == 0 {
				if err := endRun(); err != nil {
					return nil, err
				}
			}
		}
	}
	run = append(run, "}\n"...)
	err = endRun()
	return bytes.Join(members, nil), err
}

func (z *zipper) compress(text []byte) ([]byte, error) {
	if z.writer == nil {
		z.writer = gzip.NewWriter(nil)
	}
	var packed bytes.Buffer
	z.writer.Reset(&packed)
	if _, err := z.writer.Write(text); err != nil {
		return nil, err
	}
	err := z.writer.Close()
	return packed.Bytes(), err
}

// unzipHead returns what is in the head of a packed status, and the rest as it is. It fails if the status is in one member.
func unzipHead(packed []byte) (head report.Status, lists []byte, err error) {
	rest := bytes.NewBuffer(packed)
	unzipper, err := gzip.NewReader(rest)
	if err != nil {
		return head, nil, err
	}
	unzipper.Multistream(false)
	text, err := io.ReadAll(io.LimitReader(unzipper, maxUnpacked))
	if err != nil {
		return head, nil, err
	}
	err = json.Unmarshal(append(text, '}'), &head)
	return head, rest.Bytes(), err
}
