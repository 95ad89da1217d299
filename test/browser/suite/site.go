// Package suite holds everyday jobs on real widgets and apps, and drivers that do those jobs through
// the MCP tools of Thole and of its peers. The tests run Thole's driver, and the benchmarks run all.
package suite

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync"
	"time"

	"thole/test/harness"
)

// page loads one widget. It then reports the widget's state whenever the site asks, so that checking a
// result does not involve the tool that produced it.
const page = `<!doctype html><meta charset="utf-8"><title>%[1]s</title><link rel="icon" href="data:,">%[2]s
<body style="margin: 0"><main></main>
<script type="module">
import state from "/built/%[1]s.js";
const questions = new EventSource("/questions/%[1]s");
questions.onmessage = async () => fetch("/answer", { method: "POST", body: await Promise.try(state).then(String, String) });
onpagehide = () => questions.close();
</script>`

// Widgets are the bundled pages of testdata/widgets.
type Widgets struct{ built string }

func folder(path string) string { return filepath.Join(harness.Root(), "test/browser", path) }

// Bundle bundles the pages of the named widgets, or all pages if none is named.
func Bundle(h *harness.Home, names ...string) Widgets {
	h.T.Helper()
	if len(names) == 0 {
		names = []string{"*"}
	}
	w := Widgets{built: h.Root + "/widgets"}
	args := []string{"--bundle", "--format=esm", "--jsx=automatic", "--minify", "--log-level=error", "--outdir=" + w.built}
	for _, name := range names {
		files, err := filepath.Glob(folder("testdata/widgets/" + name + ".js*"))
		harness.Must(h.T, err)
		args = append(args, files...)
	}
	h.MustExec(folder("node_modules/.bin/esbuild"), args...)
	return w
}

// A Site serves each widget at /NAME, to one browser tab.
type Site struct {
	URL     string
	answers chan string

	mu sync.Mutex
	// questions has, by widget, the channel to the page that was loaded last.
	questions map[string]chan struct{}
}

// Serve serves the widgets on loopback until the test ends.
func (w Widgets) Serve(t harness.T) *Site {
	s := &Site{answers: make(chan string, 1), questions: map[string]chan struct{}{}}
	mux := http.NewServeMux()
	mux.Handle("/built/", http.StripPrefix("/built", http.FileServer(http.Dir(w.built))))
	mux.Handle("/node_modules/", http.FileServer(http.Dir(folder(""))))
	mux.HandleFunc("/questions/{widget}", s.sendQuestions)
	mux.HandleFunc("POST /answer", func(_ http.ResponseWriter, r *http.Request) {
		state, _ := io.ReadAll(r.Body) // A state that is cut short fails its check.
		select {
		case s.answers <- string(state):
		default:
		}
	})
	mux.HandleFunc("/{widget}", func(out http.ResponseWriter, r *http.Request) {
		name, style := r.PathValue("widget"), ""
		if sheets, _ := filepath.Glob(filepath.Join(w.built, name+".css")); len(sheets) > 0 {
			style = `<link rel="stylesheet" href="/built/` + name + `.css">`
		}
		fmt.Fprintf(out, page, name, style)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.Listener.Close()
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

func (s *Site) sendQuestions(w http.ResponseWriter, r *http.Request) {
	questions := make(chan struct{})
	s.mu.Lock()
	s.questions[r.PathValue("widget")] = questions
	s.mu.Unlock()
	w.Header().Set("Content-Type", "text/event-stream")
	for http.NewResponseController(w).Flush() == nil {
		select {
		case <-questions:
			fmt.Fprint(w, "data: state\n\n")
		case <-r.Context().Done():
			return
		}
	}
}

// State returns what the open widget's own API says that it holds.
func (s *Site) State(widget string) (string, error) {
	s.mu.Lock()
	questions := s.questions[widget]
	s.mu.Unlock()
	select {
	case questions <- struct{}{}:
	case <-time.After(time.Second):
		return "", fmt.Errorf("the page of %s is not open", widget)
	}
	select {
	case state := <-s.answers:
		return state, nil
	case <-time.After(harness.Patience):
		return "", fmt.Errorf("the page of %s does not answer", widget)
	}
}
