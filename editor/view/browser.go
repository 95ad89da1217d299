package view

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"

	"thole/internal/api"
	"thole/internal/text"
)

// maxSentFiles keeps the files for a page on another host within [api.MaxMessage], once they are encoded.
const maxSentFiles = 10_000_000

// valueFields has the noun and the format of each kind of field that takes a value from a picker.
var valueFields = map[api.PageQuestionKind]struct{ noun, example string }{
	"date": {"Date", "2030-12-31"}, "time": {"Time", "23:59"}, "datetime-local": {"Date and time", "2030-12-31T23:59"},
	"month": {"Month", "2030-12"}, "week": {"Week", "2030-W52"}, "color": {"Colour", "#ff8800"},
}

// answerPage asks the user what the session's page wants to know, in the editor's own pickers.
func answerPage(d *dialog) {
	s := d.session("Session whose page to answer")
	q := invoke(d, s.Host, api.BrowserQuestion, target(s))
	send := func(a api.PageAnswer) error {
		a.Target, a.ID = target(s), q.ID
		_, err := call(d.ctx, d.w, s.Host, api.BrowserAnswer, a)
		return err
	}
	// Cancel the page's question when the action ends, which does nothing if the question was answered. A login
	// question is not cancelled, so that the user can come back to it.
	if q.Kind != api.PageAsksLogin {
		defer func() { _ = send(api.PageAnswer{Cancel: true}) }()
	}
	// The title says who asks, so that a page cannot pass for the editor.
	title := func(noun string) string { return noun + " for the page" + when(q.Title != "", ": "+q.Title) }
	var a api.PageAnswer
	switch q.Kind {
	case api.PageAsksOption:
		var options []option[string]
		asked := api.Question{Kind: api.AskPick, Topic: "option", Title: title("Option")}
		for i, o := range q.Options {
			row := api.Row{Label: cmp.Or(text.Shorten(o.Label, 300), "(empty)"), Description: text.Shorten(o.Detail, 300)}
			if o.Current {
				row.Status, asked.Value = spans("current", api.ToneDim), strconv.Itoa(i)
			}
			options = append(options, option[string]{row, strconv.Itoa(i)})
		}
		if len(options) == 0 {
			d.quit("The list has nothing to choose.")
		}
		a.Text = choose(d, asked, options)
	case api.PageAsksFile, api.PageAsksFiles, api.PageAsksFolder:
		a.Files = d.files(s, q.Kind, title)
	case api.PageAsksLogin:
		a.Text = d.ask(api.Question{Kind: api.AskInput, Title: "User name. " + q.Title})
		a.Password = d.ask(api.Question{Kind: api.AskSecret, Title: "Password. " + q.Title})
	default:
		field := valueFields[q.Kind]
		format := "such as " + field.example + when(q.Min != "", ", from "+text.Shorten(q.Min, 30)) + when(q.Max != "", ", up to "+text.Shorten(q.Max, 30))
		d.input(api.Question{Topic: "page", Title: title(field.noun) + " (" + format + ")", Value: q.Value, Example: field.example}, func(line string) error {
			err := send(api.PageAnswer{Text: line})
			if err != nil && api.CodeOf(err) != api.CodeUsage {
				stop(err)
			}
			return err
		})
		return
	}
	if err := send(a); err != nil {
		stop(err)
	}
}

// files asks the user to choose files on this machine. If the session is on another host, it also reads their content
// to send there.
func (d *dialog) files(s api.Session, kind api.PageQuestionKind, title func(string) string) (files []api.PageFile) {
	q := api.Question{Kind: api.AskFile, Title: title("File"), Value: when(s.Host == "", s.Dir)}
	switch kind {
	case api.PageAsksFiles:
		q.Kind, q.Title = api.AskFiles, title("Files")
	case api.PageAsksFolder:
		q.Kind, q.Title = api.AskFolder, title("Folder")
		if s.Host != "" {
			d.quit("A folder cannot be sent to a page on another host.")
		}
	}
	chosen := d.ask(q)
	// Confirm a folder. A page can open the folder dialog while the user is typing, and a stray Enter would choose the
	// folder that the dialog starts in.
	if kind == api.PageAsksFolder {
		const refuse = "Send nothing"
		asked := api.Question{Kind: api.AskPick, Topic: "confirm", Title: "Let the page read every file in " + text.Line(chosen) + ", hidden ones too?"}
		if choose(d, asked, optionsFor([]string{refuse, "Send every file"}, func(label string) api.Row { return api.Row{Label: label} })) == refuse {
			d.quit("Nothing was sent to the page.")
		}
	}
	var size int64
	for path := range strings.SplitSeq(chosen, "\n") {
		file := api.PageFile{Path: path, Sent: s.Host != ""}
		if file.Sent {
			info, err := os.Stat(path)
			if err != nil || !info.Mode().IsRegular() {
				stop(fmt.Errorf("there is no file %s", text.Line(path)))
			}
			size += info.Size()
			if size > maxSentFiles {
				stop(fmt.Errorf("a page on another host takes at most %s of files at a time", text.Size(maxSentFiles)))
			}
			if file.Data, err = os.ReadFile(path); err != nil {
				stop(err)
			}
		}
		files = append(files, file)
	}
	return files
}
