package main

import (
	"errors"
	"io"
	"os"
	"slices"

	"golang.org/x/term"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

// format is the value of --output.
type format string

const (
	formatText     format = "text"
	formatJSON     format = "json"
	formatMarkdown format = "markdown"
)

var formatNames = []string{string(formatText), string(formatJSON), string(formatMarkdown)}

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "format" }

func (f *format) Set(text string) error {
	if !slices.Contains(formatNames, text) {
		return errors.New("use text, json or markdown")
	}
	*f = format(text)
	return nil
}

// isTerminal takes a reader or a writer.
func isTerminal[Stream any](stream Stream) bool {
	file, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// takesEscapes reports whether w is a terminal that understands escape sequences.
func takesEscapes(w io.Writer) bool { return isTerminal(w) && os.Getenv("TERM") != "dumb" }

func (a *app) write(w io.Writer, as format, stage report.Stage, summary reconcile.Summary) error {
	switch as {
	case formatJSON:
		return report.JSON(w, summary)
	case formatMarkdown:
		return report.Markdown(w, stage, summary)
	}
	return report.Text(w, stage, summary, takesEscapes(w) && os.Getenv("NO_COLOR") == "")
}

// finish prints a command's result, and fails if that holds an error.
func (a *app) finish(stage report.Stage, summary reconcile.Summary) error {
	if err := a.write(a.stdout, a.output, stage, summary); err != nil {
		return err
	}
	if record.HasErrors(summary.Problems) {
		return exitError
	}
	return nil
}
