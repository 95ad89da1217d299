package mcp

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/internal/output"
)

// answer calls a tool whose method is played by serve, and decodes the answer that an agent would get.
func answer[P, R any](t *testing.T, name string, p P, serve func(P) R) (got R) {
	t.Helper()
	tool := Tools()[slices.IndexFunc(Tools(), func(t Tool) bool { return t.Name == name })]
	params, _ := api.Marshal(p)
	params, cut := tool.prepare(params)
	if err := json.Unmarshal(params, &p); err != nil {
		t.Fatal(err)
	}
	text, err := fit(serve(p), cut)
	if err != nil || len(text) > api.MaxAnswer || json.Unmarshal([]byte(text), &got) != nil {
		t.Fatalf("%s gives %d bytes, %v: %.200s", name, len(text), err, text)
	}
	return got
}

func quotedLines(count int) (lines []string) {
	for i := range count {
		lines = append(lines, fmt.Sprintf("%d %s\n", i, strings.Repeat(`"é\`, i%30)))
	}
	return lines
}

func TestPagingThroughALogSkipsNoLine(t *testing.T) {
	want := strings.Join(quotedLines(2000), "")
	log := output.OpenLog(t.TempDir())
	defer log.Close()
	fmt.Fprint(log, "\x1b[31m", want)
	serve := func(p api.ServerLogParams) api.ServerLog {
		s := log.Snapshot()
		page, err := s.Page(output.Query{Since: p.Since, Bytes: p.MaxBytes, LineBytes: p.LineBytes}, nil)
		if err != nil || len(page.Text) > 2*api.MaxAnswer {
			t.Fatalf("read %d bytes: %v", len(page.Text), err)
		}
		return api.ServerLog{Text: page.Text, Cursor: page.Cursor, Positions: page.Positions, End: s.End}
	}
	var got strings.Builder
	for page := (api.ServerLog{Omitted: "all"}); page.Omitted != ""; got.WriteString(page.Text) {
		page = answer(t, "server_logs", api.ServerLogParams{Since: new(page.Cursor)}, serve)
	}
	if got.String() != want {
		t.Errorf("paging gave %d bytes of %d", got.Len(), len(want))
	}
	if last := answer(t, "server_logs", api.ServerLogParams{}, serve); !strings.HasSuffix(want, last.Text) || !strings.Contains(last.Omitted, "earlier lines") {
		t.Errorf("got %+v", last)
	}
}

func TestPagingBackThroughARunSkipsNoLine(t *testing.T) {
	lines := quotedLines(2000)
	serve := func(p api.RunOutputParams) (r api.RunReport) {
		r.Earlier = max(p.BeforeLine-1-p.Lines, 0)
		for n := r.Earlier + 1; n < p.BeforeLine; n++ {
			r.Output, r.LineNumbers = r.Output+lines[n-1], append(r.LineNumbers, n)
		}
		return r
	}
	got := ""
	for before := len(lines) + 1; before > 0; {
		r := answer(t, "run_output", api.RunOutputParams{BeforeLine: before}, serve)
		_, hint, _ := strings.Cut(r.Note, "before_line ")
		got, before = r.Output+got, 0
		_, _ = fmt.Sscanf(hint, "%d", &before) // The last page has no hint.
	}
	if want := strings.Join(lines, ""); got != want {
		t.Errorf("paging gave %d bytes of %d", len(got), len(want))
	}
}

func TestALongListingKeepsTheServersThatRun(t *testing.T) {
	list := answer(t, "server_list", api.Target{}, func(api.Target) (list api.Servers) {
		for i := range 300 {
			list.Servers = append(list.Servers, api.Server{Name: fmt.Sprint("package-", i), Command: strings.Repeat("x", 200), Pane: api.PaneID(i / 299)})
		}
		return list
	})
	if list.Servers[0].Name != "package-299" || !strings.Contains(list.Message, "of 300") {
		t.Errorf("first %s, message %q", list.Servers[0].Name, list.Message)
	}
}

func TestALongLineIsCutAroundTheCursor(t *testing.T) {
	side := strings.Repeat("é", 20_000)
	info := answer(t, "session_info", api.Target{}, func(api.Target) api.Info {
		return api.Info{Screen: &api.Screen{File: &api.File{Line: 8, Column: 20_001, ExcerptLine: 7, Excerpt: "a\n" + side + "here" + side + "\nb"}}}
	})
	if file := info.Screen.File; !strings.Contains(file.Excerpt, "éhereé") || file.ExcerptLine != 8 || !strings.Contains(info.Omitted, "excerpt") {
		t.Errorf("line %d, omitted %q, %d bytes", file.ExcerptLine, info.Omitted, len(file.Excerpt))
	}
}

func TestAPageIsCutInsideItsTags(t *testing.T) {
	got := fitPage("Error: it failed\n<untrusted>\n" + strings.Repeat("é", 20_000) + "\n</untrusted>\nA note.")
	if len(got) > api.MaxAnswer || !strings.HasPrefix(got, "Error: it failed\n<untrusted>\né") || !strings.Contains(got, "é\n</untrusted>\nA note.\nThe page's part was cut") {
		t.Errorf("%d bytes, ending in %q", len(got), got[len(got)-120:])
	}
}

func TestALanguageServersLongNotesFit(t *testing.T) {
	note := strings.Repeat("Not checked. ", 5000)
	problems := answer(t, "editor_diagnostics", api.ProblemsParams{}, func(api.ProblemsParams) api.Problems {
		return api.Problems{Pending: quotedLines(5000), Note: note}
	})
	lookup := answer(t, "editor_lookup", api.LookupParams{}, func(api.LookupParams) api.Lookup { return api.Lookup{Note: note} })
	if len(problems.Pending) == 0 || problems.Note == "" || lookup.Note == "" {
		t.Errorf("the answers no longer say what is missing: %v, %v", problems, lookup)
	}
}
