package browser

import (
	"fmt"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"thole/browser/chromium"
	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/proc"
)

// runs makes the server at an address the session's dev server.
func (a *agent) runs(name, address string) {
	u, _ := url.Parse(address)
	port, _ := strconv.Atoi(u.Port())
	servers.Store(a.call.Session.ID, []api.Server{{Name: name, Address: address, Ports: []int{port}}})
}

// whoPage says who is logged in as its first script sees it.
const whoPage = `<script>document.write("token: " + localStorage.token)</script>`

const openDatabase = `const done = r => new Promise(ok => { r.onsuccess = () => ok(r.result) }), opening = indexedDB.open("auth", 3)
	opening.onupgradeneeded = () => opening.result.createObjectStore("users", { keyPath: "id" }).createIndex("name", "name")
	const users = (await done(opening)).transaction("users", "readwrite").objectStore("users");`

func TestStorageComesBackUntilTheSessionEnds(t *testing.T) {
	t.Parallel()
	opts := options(t.TempDir())
	a := agentOf(t, New(opts))
	t.Cleanup(func() { a.b.Close() })
	a.serve("/who", whoPage)
	a.runs("web", a.site)
	a.visit(a.otherSite + "/who")
	a.eval(`localStorage.token = "grace"`)
	a.visit("/who")
	a.eval(`localStorage.token = "ada"; localStorage.odd = "\ud800\0"`)
	a.eval(`(async () => { ` + openDatabase + ` await done(users.put({ id: 1, name: "ada", since: new Date(5), key: new Uint8Array([7]) })) })()`)
	a.await("the save", func(p *profile) bool {
		return len(p.sites) == 2 && p.sites[a.site] != nil && strings.Contains(string(p.sites[a.site].Databases), "ada")
	})
	if err := proc.Signal(read(a.b, func() *chromium.Process { return a.b.process }).PID(), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	a.snapshot().has("started again", "token: ada")
	a.eval(`localStorage.odd === "\ud800\0"`).has("true")
	a.eval(`(async () => { ` + openDatabase + ` const u = await done(users.index("name").get("ada")); return [u.since.getTime(), u.key[0]].join() })()`).has("5,7")
	do(a, a.b.Tabs, api.TabsParams{Action: "list"}).lacks("tab 3")

	// A logout just before the daemon stops lasts, and the login follows its server to another port.
	a.visit(a.otherSite + "/who").has("token: grace")
	a.eval(`localStorage.clear()`)
	a.b.Close()
	a.b = New(opts)
	moved := httptest.NewServer(a.mux)
	defer moved.Close()
	a.runs("web", moved.URL)
	a.snapshot().has("token: undefined")
	a.visit(moved.URL + "/who").has("token: ada")
	a.visit(a.site + "/who").has("token: undefined")

	if info, err := os.Stat(a.b.profileOf(a.call.Session).storageFile()); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the storage file: %v, %v", info, err)
	}
	if err := a.b.Forget(t.Context(), a.call.Session); err != nil {
		t.Fatal(err)
	}
	a.b.Close()
	if left, err := os.ReadDir(opts.Dir); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestCookiesOpenWithoutUsableStorage(t *testing.T) {
	for name, storage := range map[string]string{"an earlier release's": "", "cut off": `{"http://a": {"loc`, "null": `{"http://a": null}`} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t)
			withLogin(a)
			file := filepath.Join(a.b.opts.Dir, fmt.Sprint(a.call.Session.ID))
			contents := map[string]string{
				".json":         `{"url":"` + a.site + `/me","next_ref":9,"cookies":[{"name":"user","value":"ada","domain":"127.0.0.1","path":"/","expires":-1}]}`,
				".storage.json": storage,
			}
			for suffix, content := range contents {
				if content == "" {
					continue
				}
				if err := files.Replace(file+suffix, []byte(content), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			a.snapshot().has("user=ada")
		})
	}
}

func TestNewSessionsStartWithTheSharedLogin(t *testing.T) {
	first := newAgent(t)
	project := api.Project{Name: "shop", Dir: first.call.Session.Dir}
	join := func(a *agent) *agent {
		a.call.Session.Project = project
		a.serve("/who", whoPage)
		withLogin(a)
		a.runs("web", a.site)
		return a
	}
	join(first)
	older := join(agentOf(t, shared))
	if _, err := shared.ShareLogin(t.Context(), first.call, api.Target{}); err == nil || !strings.Contains(err.Error(), "log in there first") {
		t.Fatalf("sharing nothing: %v", err)
	}
	first.visit("/login")
	first.eval(`localStorage.token = "ada"`)
	if _, err := shared.ShareLogin(t.Context(), first.call, api.Target{}); err != nil {
		t.Fatal(err)
	}
	first.eval(`localStorage.token = "later"`)

	// The new session's server has another port. Its logout is its own.
	fresh := join(agentOf(t, shared))
	fresh.visit("/who").has("token: ada")
	fresh.visit("/me").has("user=ada")
	fresh.eval("localStorage.clear()")
	do(fresh, shared.Shut, api.Target{})
	fresh.visit("/who").has("token: undefined")
	first.visit("/who").has("token: later")

	stranger, elsewhere := join(agentOf(t, shared)), join(agentOf(t, shared))
	stranger.call.Session.Branch = "stranger"
	elsewhere.call.Session.Project.Dir = elsewhere.call.Session.Dir
	loggedOut := func(a *agent) {
		a.visit("/who").has("token: undefined")
		a.visit("/me").lacks("ada")
	}
	loggedOut(older)
	loggedOut(stranger)
	loggedOut(elsewhere)
	if was, err := shared.UnshareLogin(t.Context(), older.call, api.Target{}); err != nil || was.Session != first.call.Session.Name {
		t.Fatalf("unsharing: %+v, %v", was, err)
	}
	loggedOut(join(agentOf(t, shared)))
}
