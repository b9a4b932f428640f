package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	// grace is how long a call may take to return after its deadline. Its own error says more than ours would.
	grace = time.Second
	// atOnce bounds the questions that one service gets at a time, as a running controller shares its limits.
	atOnce = 4
	// maxFailuresInARow is when a service is taken to refuse every further question too.
	maxFailuresInARow = 8
)

var errTimeout = errors.New("timed out")

// within calls ask with a deadline. If that ends it, the error wraps errTimeout. A call that ignores its deadline, as the
// read of a file does, is left behind.
func within[T any](ctx context.Context, timeout time.Duration, ask func(context.Context) (T, error)) (T, error) {
	type answer struct {
		value T
		err   error
	}
	deadline := time.Now().Add(timeout)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	answered := make(chan answer, 1)
	go func() {
		value, err := ask(ctx)
		answered <- answer{value: value, err: err}
	}()
	var got answer
	select {
	case got = <-answered:
	case <-ctx.Done():
		select {
		case got = <-answered:
		case <-time.After(grace):
			got.err = ctx.Err()
		}
	}
	if got.err != nil && !time.Now().Before(deadline) {
		got.err = fmt.Errorf("%w after %s: %w", errTimeout, timeout, got.err)
	}
	return got.value, got.err
}

// concurrently returns the result of work for each item, in the items' order.
func concurrently[Item, Result any](items []Item, work func(Item) Result) []Result {
	results := make([]Result, len(items))
	var working sync.WaitGroup
	for i, item := range items {
		working.Go(func() { results[i] = work(item) })
	}
	working.Wait()
	return results
}

// reply is a service's answer about one item.
type reply[Item, Value any] struct {
	item  Item
	value Value
	err   error
}

// askEach asks one service about each item, a few at a time and each within the timeout. It gives up after many failures in a
// row, or when a whole round times out, so that a service that is down costs little however many items there are.
func askEach[Item, Value any](ctx context.Context, timeout time.Duration, items []Item, ask func(context.Context, Item) (Value, error)) (
	replies []reply[Item, Value], unasked []Item,
) {
	failuresInARow := 0
	for round := range slices.Chunk(items, atOnce) {
		timeouts := 0
		for _, r := range concurrently(round, func(item Item) reply[Item, Value] {
			value, err := within(ctx, timeout, func(ctx context.Context) (Value, error) { return ask(ctx, item) })
			return reply[Item, Value]{item: item, value: value, err: err}
		}) {
			replies = append(replies, r)
			failuresInARow++
			if r.err == nil {
				failuresInARow = 0
			}
			if errors.Is(r.err, errTimeout) {
				timeouts++
			}
		}
		if failuresInARow >= maxFailuresInARow || timeouts == len(round) || ctx.Err() != nil {
			break
		}
	}
	return replies, items[len(replies):]
}

// timeoutFix is the fix for errTimeout.
func timeoutFix(service string) string {
	return "Check that " + service + " is up, and that no firewall or network policy is in the way. If it is only slow, raise --timeout."
}

// failures collects the items that failed for one kind of reason, so that they can share a line.
type failures[Item any] struct {
	items []Item
	// first is the error of the first item, or nil if there is none.
	first error
}

func (f *failures[Item]) add(item Item, err error) {
	f.items = append(f.items, item)
	if f.first == nil {
		f.first = err
	}
}
