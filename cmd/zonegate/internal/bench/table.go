//go:build linux

package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// The results go to standard output as Markdown, in the form that docs/performance.md has them.

// progress tells the person who waits what is happening. It is no part of the results.
func progress(format string, args ...any) {
	fmt.Fprintf(os.Stderr, time.Now().Format(time.TimeOnly)+" "+format+"\n", args...)
}

func heading(title string) { fmt.Printf("\n## %s\n", title) }

// table starts a table, whose rows follow.
func table(columns ...string) {
	fmt.Println()
	row(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

func row(cells ...string) {
	fmt.Println(strings.ReplaceAll("| "+strings.Join(cells, " | ")+" |", "|  |", "| |"))
}

// number writes a count with a comma between thousands.
func number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", number(n/1000), n%1000)
}

// duration writes two or three significant digits. A time that was not measured is left empty.
func duration(d time.Duration) string {
	switch {
	case d == 0:
		return ""
	case d < 10*time.Millisecond:
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	case d < time.Second:
		return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
	case d < 10*time.Second:
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

// byteCount is an amount of memory or data.
type byteCount int64

const (
	kibibyte byteCount = 1 << 10
	mebibyte byteCount = 1 << 20
)

// String leaves an amount that was not measured empty.
func (n byteCount) String() string {
	switch {
	case n == 0:
		return ""
	case n < mebibyte:
		return number(int((n+kibibyte/2)/kibibyte)) + " KiB"
	case n < 10*mebibyte:
		return fmt.Sprintf("%.1f MiB", float64(n)/float64(mebibyte))
	}
	return number(int((n+mebibyte/2)/mebibyte)) + " MiB"
}

// times writes how many times b goes into a, or nothing if one of them was not measured.
func times[T time.Duration | byteCount](a, b T) string {
	if a <= 0 || b <= 0 {
		return ""
	}
	return fmt.Sprintf("%.1f times", float64(a)/float64(b))
}

// beside puts a remark in brackets after a figure, if there is one.
func beside(figure, remark string) string {
	if remark == "" {
		return figure
	}
	return figure + " (" + remark + ")"
}
