//go:build linux

package main

import (
	"fmt"
	"slices"
)

// failure ends the run by a panic, so that each deferred stop of a server happens.
type failure struct{ error }

// catch, when deferred, turns a failure into an error.
func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case failure:
		*err = cause.error
	default:
		panic(cause)
	}
}

// attempt returns the failure of do, if it has one.
func attempt(do func()) (err error) {
	defer catch(&err)
	do()
	return nil
}

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// expect fails the run with the message unless ok.
func expect(ok bool, format string, args ...any) {
	if !ok {
		check(fmt.Errorf(format, args...))
	}
}

// cleanup holds what has to be stopped, whether or not the run fails.
type cleanup struct{ stops []func() }

func (c *cleanup) atStop(stop func()) { c.stops = append(c.stops, stop) }

// stop ends everything, the newest first.
func (c *cleanup) stop() {
	for _, stop := range slices.Backward(c.stops) {
		stop()
	}
	c.stops = nil
}
