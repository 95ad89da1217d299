// Package projects tests what Thole finds in repositories that have the shape of real ones, and no thole.toml.
package projects

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"thole/internal/api"
	"thole/internal/environ"
	"thole/test/harness"
)

// A fixture is a project in testdata/NAME.txtar. The archive's comment is what Thole should find there.
type fixture struct {
	name string
	// checkOut makes the repository and returns its main checkout. The default is a plain repository.
	checkOut func(h *harness.Home, files map[string]string) *harness.Home
	// tools returns the home with what the project's programs need to run without a network.
	tools func(h *harness.Home) *harness.Home
	// pages has, for each server that is really started, the file whose greeting it serves.
	pages map[string]string
	// runs has, for each task that is really run, a part of its output.
	runs map[string]string
}

var fixtures = []fixture{
	{
		name: "pnpm-monorepo", tools: withNode,
		pages: map[string]string{"web": "apps/web/pages/index.js", "admin": "apps/admin/index.html"},
	},
	{
		name: "subfolders", tools: withNode,
		pages: map[string]string{"web": "apps/web/index.html", "backend": "backend/server.js"},
		runs:  map[string]string{"backend#migrate": "migrated backend"},
	},
	{
		name: "fastapi", tools: func(h *harness.Home) *harness.Home { return withPython(withNode(h)) },
		pages: map[string]string{"backend": "backend/app/main.py", "frontend": "frontend/index.html"},
	},
	{
		name: "django", tools: withPython,
		pages: map[string]string{"web": "shop/urls.py"},
		runs:  map[string]string{"test": "Ran 1 test", "diffsettings": "ROOT_URLCONF"},
	},
	{
		name:  "rails",
		pages: map[string]string{"web": "config/routes.rb"},
		runs:  map[string]string{"shop:count": "3 products"},
	},
	{
		name: "cargo-mise", tools: withMise,
		runs: map[string]string{"ci": "formatted", "db:reset": "database reset"},
	},
	{
		name: "go-submodules", checkOut: withSubmodules, tools: withGo,
		pages: map[string]string{"web": "third_party/pages/words/words.go"},
		runs:  map[string]string{"test": "example.com/shop/cmd/web"},
	},
	{
		name: "bare", checkOut: bareLayout,
		tools: func(h *harness.Home) *harness.Home {
			return h.With("npm_config_offline=true", "npm_config_update_notifier=false")
		},
		pages: map[string]string{"dev": "server.js"},
		runs:  map[string]string{"test": "SHOP_NAME="},
	},
}

// greeting is the text in each of a fixture's pages that the second session changes.
const greeting = "hello from main"

func TestProjects(t *testing.T) {
	t.Parallel()
	for _, f := range fixtures {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			main, want := f.open(t)
			if diff := gocmp.Diff(want, found(main)); diff != "" {
				t.Fatalf("(-want +got):\n%s", diff)
			}
			made := harness.Decode[struct{ Dir string }](t, main.Thole("session", "new", "fix", "--wait", "--json"))
			fix := main.In(made.Dir)
			if diff := gocmp.Diff(want, found(fix)); diff != "" {
				t.Errorf("in a new session (-want +got):\n%s", diff)
			}
			for task, part := range f.runs {
				result := fix.Run("task", "run", task)
				if result.Code != 0 || !strings.Contains(result.Stdout+result.Stderr, part) {
					t.Errorf("%s: got %+v, want %q", task, result, part)
				}
			}
			f.serve(main, fix)
		})
	}
}

// open checks the fixture out, and returns the lines of its comment.
func (f fixture) open(t *testing.T) (main *harness.Home, want []string) {
	archive, err := txtar.ParseFile(filepath.Join("testdata", f.name+".txtar"))
	harness.Must(t, err)
	files := map[string]string{}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	h := harness.New(t)
	if f.tools != nil {
		h = f.tools(h)
	}
	want = strings.Split(strings.TrimSpace(string(archive.Comment)), "\n")
	if f.checkOut != nil {
		return f.checkOut(h, files), want
	}
	return h.Repo("shop", files), want
}

// found trusts the project, and returns a line for its install, for each of its tasks, and for each of its servers.
func found(h *harness.Home) (lines []string) {
	if _, setup, ok := strings.Cut(h.Thole("trust", "set", ".", "trusted"), `setup "`); ok {
		lines = append(lines, "install "+setup[:strings.LastIndex(setup, `"`)])
	}
	for _, task := range harness.Decode[[]api.Task](h.T, h.Thole("task", "list", "--json")) {
		lines = append(lines, fmt.Sprintf("task %s (%s): %s", task.Name, task.Source, task.Description))
	}
	for _, server := range harness.Decode[[]api.Server](h.T, h.Thole("server", "list", "--json")) {
		lines = append(lines, fmt.Sprintf("server %s (%s): %s", server.Name, cmp.Or(server.Cwd, "."), server.Command))
	}
	return lines
}

// serve runs the servers of both sessions at once, and checks that each serves its own files on the port that it was given.
func (f fixture) serve(main, fix *harness.Home) {
	t := main.T
	sessions := map[string]*harness.Home{greeting: main, "hello from fix": fix}
	for name, page := range f.pages {
		fix.Write(page, strings.ReplaceAll(fix.Read(page), greeting, "hello from fix"))
		for _, h := range sessions {
			h.Thole("server", "start", name, "--no-wait")
		}
	}
	for name := range f.pages {
		for text, h := range sessions {
			server := harness.Decode[api.Server](t, h.Thole("server", "start", name, "--json"))
			harness.Contains(t, get(t, server.Address), text)
			log := h.Thole("server", "logs", name)
			port, _, _ := strings.Cut(strings.TrimPrefix(log, "[thole] starting with PORT="), ":")
			harness.Contains(t, server.Address, "http://localhost:"+port)
			harness.Lacks(t, log, "\n\n\n\n")
		}
	}
}

func get(t harness.T, url string) string {
	t.Helper()
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: harness.Patience}
	response, err := client.Get(url)
	harness.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	harness.Must(t, err)
	return string(body)
}

// withNode puts this suite's npm packages above every checkout. The fixtures' lockfiles pin nothing, so their installs
// need no registry.
func withNode(h *harness.Home) *harness.Home {
	modules := filepath.Join(harness.Root(), "test/projects/node_modules")
	if _, err := os.Stat(modules + "/.bin/next"); err != nil {
		h.T.Fatalf("%v; run npm ci in test/projects", err)
	}
	harness.Must(h.T, os.Symlink(modules, h.Path("node_modules")))
	h.Write("home/.npmrc", "update-notifier=false\noffline=true\naudit=false\n")
	// Next.js asks the registry for its latest version.
	offline := h.Write("offline.cjs", `globalThis.fetch = async () => { throw new Error("offline"); };`)
	return h.With("PATH="+environ.Get(h.Env, "PATH")+":"+modules+"/.bin", "NEXT_TELEMETRY_DISABLED=1", "NODE_OPTIONS=--require="+offline)
}

// withPython makes uv use the Python that has Django, and install nothing.
func withPython(h *harness.Home) *harness.Home {
	where := h.MustExec("django-admin", "shell", "-v", "0", "-c", "import sys, django; print(sys.executable); print(django.__path__[0])")
	python, django, _ := strings.Cut(where, "\n")
	return h.With("UV_OFFLINE=1", "UV_NO_SYNC=1", "UV_PYTHON="+python, "DJANGO_PACKAGES="+filepath.Dir(django))
}

func withMise(h *harness.Home) *harness.Home { return h.With("MISE_OFFLINE=1") }
