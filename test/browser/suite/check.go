package suite

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"thole/internal/api"
	"thole/test/harness"
)

// stateLag is how long after the last answer a widget may take to reach its final state.
const stateLag = 750 * time.Millisecond

// Try does a widget's task, and checks it in the widget's own state.
func (s *Site) Try(d *Driver, task Task) Result {
	try := func(task Task) Result {
		return judge(task, d.Do(s.URL+"/"+task.Name, task), func() (string, error) { return s.State(task.Name) })
	}
	// The first way that works counts, and those before it cost nothing.
	first := try(task)
	for _, w := range d.otherWays {
		other, differs := task.in(w)
		if first.Outcome == Completed || !differs {
			continue
		}
		r := try(other)
		if r.Outcome == Completed {
			r.Misled = first.Misled
			return r
		}
		first.Transcript += fmt.Sprintf("In another way: %v\n%s", r.Err, r.Transcript)
	}
	return first
}

// judge decides the outcome by the state, which may lag behind the last answer.
func judge(task Task, r Result, state func() (string, error)) Result {
	for start := time.Now(); ; <-time.After(20 * time.Millisecond) {
		got, err := state()
		if err == nil && got == task.Want {
			r.Outcome = Completed
			return r
		}
		if waited := time.Since(start); err == nil && waited > stateLag || waited > harness.Patience {
			if r.Err == nil {
				r.Outcome, r.Misled = Wrong, true
				r.Err = fmt.Errorf("the state is %q, not %q (%v)", got, task.Want, err) //nolint:errorlint // err is mostly nil.
			}
			return r
		}
	}
}

// An App is a dev server of testdata/apps. It has its state at /state, where DELETE resets it.
type App struct {
	t   harness.T
	url string
}

// StartApp copies the apps into the home's project, and starts the named one.
func StartApp(h *harness.Home, name string) App {
	h.T.Helper()
	harness.Must(h.T, os.CopyFS(h.Path(name), os.DirFS(folder("testdata/apps/"+name))))
	h.Write("thole.toml", h.Read(folder("testdata/apps/thole.toml")))
	harness.Must(h.T, os.Symlink(filepath.Join(harness.Root(), "test/projects/node_modules"), h.Path(name+"/node_modules")))
	h.Thole("server", "start", name)
	app := App{t: h.T}
	harness.Until(h.T, name+" to listen", func() bool {
		for _, server := range harness.MustCall(h, api.ServerList, api.Target{}).Servers {
			if server.Name == name && len(server.Ports) > 0 {
				app.url = fmt.Sprintf("http://127.0.0.1:%d", server.Ports[0])
			}
		}
		return app.url != ""
	})
	// A dev server compiles each page when it is first asked for.
	for _, path := range []string{"/state", "/new", "/"} {
		_, err := app.ask(http.MethodGet, path)
		harness.Must(h.T, err)
	}
	return app
}

// Try does the app's task from the start, and checks it in the state that the app's server has.
func (a App) Try(d *Driver, task Task) Result {
	_, err := a.ask(http.MethodDelete, "/state")
	harness.Must(a.t, err)
	return judge(task, d.Do(a.url+"/", task), func() (string, error) { return a.ask(http.MethodGet, "/state") })
}

func (a App) ask(method, path string) (string, error) {
	request, err := http.NewRequest(method, a.url+path, nil)
	if err != nil {
		return "", err
	}
	response, err := (&http.Client{Timeout: 2 * harness.Patience}).Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}
