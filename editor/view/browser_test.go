package view

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"thole/internal/api"
)

func TestDialogsOfAPage(t *testing.T) {
	dir := t.TempDir()
	for name, size := range map[string]int{"small.txt": 3, "huge.bin": maxSentFiles + 1} {
		if err := os.WriteFile(dir+"/"+name, make([]byte, size), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	here, away := subjectOf(fixLogin), subjectOf(blogMain)
	sizes := []api.PageOption{{Label: ""}, {Label: "Large", Detail: "Big", Current: true}}
	var transcript strings.Builder
	for _, c := range []struct {
		name     string
		subject  api.Subject
		question api.PageQuestion
		refusal  error
		replies  []string
	}{
		{"a list starts on its current option", here, api.PageQuestion{Kind: api.PageAsksOption, Title: "Size", Options: sizes}, nil, []string{"(empty)"}},
		{"an empty list says so", here, api.PageQuestion{Kind: api.PageAsksOption}, nil, nil},
		{"a refused date is asked for again", here, api.PageQuestion{Kind: "date", Min: "2030-01-01"}, api.Errorf(api.CodeUsage, "too early"), []string{"2029-01-01", "2030-01-01"}},
		{"a page that has changed ends the question", here, api.PageQuestion{Kind: "color", Value: "#000000"}, errors.New("the page has changed"), []string{"#ffffff"}},
		{"a cancelled chooser tells the page", here, api.PageQuestion{Kind: api.PageAsksFile}, nil, nil},
		{"files of this machine go by their paths", here, api.PageQuestion{Kind: api.PageAsksFiles}, nil, []string{"/a\n/b"}},
		{"a folder goes only after a second question", here, api.PageQuestion{Kind: api.PageAsksFolder}, nil, []string{"/a", "Send every file"}},
		{"whose first answer sends nothing", here, api.PageQuestion{Kind: api.PageAsksFolder}, nil, []string{"/a", "Send nothing"}},
		{"a file for another host is sent", away, api.PageQuestion{Kind: api.PageAsksFile}, nil, []string{dir + "/small.txt"}},
		{"a huge file is not", away, api.PageQuestion{Kind: api.PageAsksFile}, nil, []string{dir + "/huge.bin"}},
		{"nor is a folder", away, api.PageQuestion{Kind: api.PageAsksFolder}, nil, nil},
		{"a cancelled login stays", here, api.PageQuestion{Kind: api.PageAsksLogin, Title: "http://shop asks"}, nil, []string{"ada"}},
	} {
		answers := map[string][]any{"browser/question": {c.question}}
		if c.refusal != nil {
			answers["browser/answer"] = []any{c.refusal, api.None{}}
		}
		act := api.ActParams{Action: api.ActAnswerPage, Subject: c.subject}
		fmt.Fprintf(&transcript, "# %s\n%s\n", c.name, newFakeDaemon(busyDay(), answers).act(t, act, c.replies...))
	}
	golden(t, "page", strings.ReplaceAll(transcript.String(), dir, "/tmp"))
}
