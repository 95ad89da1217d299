package screen

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func TestRead(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	shop, blog := h.Repo("shop", map[string]string{".gitignore": "out.js\n", "closed.go": ""}), h.Repo("blog", nil)
	agent := shop.Agent()
	harness.Contains(t, agent.Fails("editor_read", nil), "no editor window")
	blog.Agent().Info()
	w := shop.Window()
	harness.Contains(t, agent.Fails("editor_read", nil), "Give a path")
	for path, reason := range map[string]string{".env": "secret", "out.js": "git ignores", "../blog/post.md": "another session", "../loose.txt": "outside"} {
		w.Open(path, "hunter2", true)
		harness.Contains(t, agent.Fails("editor_read", args{"path": path}), reason)
	}
	harness.Contains(t, agent.Fails("editor_read", args{"path": "closed.go"}), "not open")

	var want []string
	for i := range 3000 {
		want = append(want, fmt.Sprintf("\t\"é\" %d", i))
	}
	w.Open("live.go", strings.Join(want, "\r\n")+"\r\n", true)
	var got []string
	for next := 1; next <= len(want); {
		answer := agent.Call("editor_read", args{"start_line": next})
		page := harness.Decode[api.BufferText](t, answer)
		if len(answer) > api.MaxAnswer || !page.Unsaved || page.Lines != len(want) || (page.Omitted == "") != (page.EndLine == len(want)) {
			t.Fatalf("the page is %s", answer)
		}
		got, next = append(got, page.Text), page.EndLine+1
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		t.Error("the pages do not add up to the buffer")
	}
	harness.Contains(t, agent.Call("editor_read", args{"path": shop.Path("live.go"), "start_line": 2, "end_line": 2}), `"text":"\t\"é\" 1"`)
	harness.Contains(t, agent.Fails("editor_read", args{"start_line": 3001}), "only 3000 lines")
}

func TestLanguageServersResultsAreFiltered(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	shop := h.Repo("shop", map[string]string{".gitignore": "gen/\n", "disk.go": "é😀 use()\n", ".env": "hunter2", "gen/a.go": "hunter2"})
	h.Repo("blog", nil).Agent().Info()
	h.Write("lib.go", "hunter2")
	w, agent := shop.Window(), shop.Agent()
	w.Open("live.go", "😀 use()\n", true)
	hidden := []string{".env", "gen/a.go", "../lib.go", "../blog/post.go"}

	w.Handle("thole/problems", func(json.RawMessage) any {
		files := []args{{"uri": w.URI("notes.txt")}, {"uri": w.URI("disk.go"), "covered": true},
			{"uri": w.URI("live.go"), "covered": true, "diagnostics": []args{{"line": 0, "severity": 2, "message": "mild"}, {"line": 4, "severity": 1, "message": "grave"}}}}
		for _, path := range hidden {
			files = append(files, args{"uri": w.URI(path), "covered": true, "diagnostics": []args{{"message": "hunter2"}}})
		}
		return args{"files": files}
	})
	answer := agent.Call("editor_diagnostics", nil)
	harness.Contains(t, answer, `[{"path":"live.go","line":5,"severity":"error","message":"grave"},`, `"clean":["disk.go"]`, `"no_language_server":["notes.txt"]`)
	harness.Lacks(t, answer, "hunter2", "blog")
	harness.Contains(t, agent.Fails("editor_diagnostics", args{"path": "missing.go"}), "no such file")

	t.Log("An editor says nothing of the file, as Neovim does of one that it has as a help page.")
	w.Handle("thole/problems", func(json.RawMessage) any { return args{"files": []args{}} })
	harness.Contains(t, agent.Call("editor_diagnostics", args{"path": "disk.go"}), `"no_language_server":["disk.go"]`)

	w.Handle("thole/lookup", func(params json.RawMessage) any {
		place := func(path string, character int) args {
			return args{"uri": w.URI(path), "range": args{"start": at(0, character), "end": at(0, character)}}
		}
		locations := []args{place("live.go", 3), place("disk.go", 4), place("disk.go", 4)}
		for _, path := range hidden {
			locations = append(locations, place(path, 0))
		}
		return args{"covered": !strings.Contains(string(params), "hover"), "locations": locations}
	})
	answer = agent.Call("editor_lookup", args{"kind": "references", "path": "disk.go", "line": 1, "column": 4})
	harness.Contains(t, w.Heard("thole/lookup")[0], `"position":{"line":0,"character":4}`)
	harness.Contains(t, answer, `{"path":"live.go","line":1,"column":3,"text":"😀 use()"}`, `{"path":"gen/a.go","line":1,"column":1}`, h.Path("lib.go"))
	harness.Lacks(t, answer, "hunter2", "blog")
	if n := len(harness.Decode[api.Lookup](t, answer).Locations); n != 5 {
		t.Errorf("there are %d locations in %s", n, answer)
	}
	harness.Contains(t, agent.Fails("editor_lookup", args{"kind": "hover"}), "no language server")
	harness.Contains(t, agent.Fails("editor_lookup", args{"kind": "hover", "path": ".env", "line": 1}), "secret")

	t.Log("Another session's references take no room from this one's.")
	w.Handle("thole/lookup", func(json.RawMessage) any {
		locations := []args{{"uri": w.URI("disk.go")}}
		for line := range 300 {
			locations = append(locations, args{"uri": w.URI("../blog/post.go"), "range": args{"start": at(line, 0)}})
		}
		return args{"covered": true, "locations": locations}
	})
	harness.Contains(t, agent.Call("editor_lookup", args{"kind": "references"}), `"locations":[{"path":"disk.go","line":1,"column":1,"text":"é😀 use()"}]}`)
}

func TestABusyEditorIsReported(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", nil)
	w, agent := shop.Window(), shop.Agent()
	w.Open("a.go", "text", false)
	w.Handle("thole/ping", func(json.RawMessage) any { return <-t.Context().Done() })
	harness.Contains(t, agent.Fails("editor_diagnostics", nil), "Scripted is busy")
	harness.Contains(t, agent.Call("editor_read", nil), `"text":"text"`)
}
