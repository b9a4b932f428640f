package pack

import "fmt"

// Limits bound one pack. A zero field sets no limit.
type Limits struct {
	// Download is the size of the pack as it is sent, in bytes.
	Download int64
	// Object is the size of one object. For a delta it applies to the result too.
	Object int64
	// Inflated is the size of all objects and deltas together, uncompressed.
	Inflated int64
	// Count is the number of objects.
	Count int64
}

// LimitError says which limit a pack is over, and states that limit.
type LimitError struct{ reason string }

func (e LimitError) Error() string { return e.reason }

// CheckObject returns a LimitError if one object may not have that size.
func (l Limits) CheckObject(size int64) error {
	if over(size, l.Object) {
		return LimitError{fmt.Sprintf("a file or other object in its commits has %d bytes, and the limit is %s", size, amount(l.Object))}
	}
	return nil
}

func (l Limits) checkDownload(size int64) error {
	if over(size, l.Download) {
		return LimitError{"its download is over the limit of " + amount(l.Download)}
	}
	return nil
}

func (l Limits) checkInflated(size int64) error {
	if over(size, l.Inflated) {
		return LimitError{"its objects, uncompressed, are together over the limit of " + amount(l.Inflated)}
	}
	return nil
}

func (l Limits) checkCount(count int64) error {
	if over(count, l.Count) {
		return LimitError{fmt.Sprintf("it has %d objects (commits, folders and versions of files), and the limit is %d", count, l.Count)}
	}
	return nil
}

func over(value, limit int64) bool { return limit > 0 && value > limit }

func amount(bytes int64) string {
	if bytes%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", bytes>>20)
	}
	return fmt.Sprintf("%d bytes", bytes)
}
