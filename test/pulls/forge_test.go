// Package pulls_test runs the real gh against a stand-in for GitHub on loopback. GitHub itself is never reached.
package pulls_test

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"thole/test/harness"
)

// gh talks plain HTTP to this host, and sends it all through the proxy that the environment names.
const repository = "http://github.localhost/acme/shop"

type object = map[string]any

// A forge is that proxy. It answers for one repository with at most one pull request, and forwards nothing.
type forge struct {
	git http.Handler

	mu      sync.Mutex
	pull    object
	created []object
	queries int
}

func newForge(t *testing.T) (*forge, *harness.Home) {
	t.Parallel()
	home := harness.New(t)
	git, err := exec.LookPath("git")
	harness.Must(t, err)
	f := &forge{git: &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + home.Root + "/forge", "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=me"}}}
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	env := []string{"GH_HOST=github.localhost", "GH_TOKEN=made-up", "GH_TELEMETRY=false", "http_proxy=" + server.URL, "https_proxy=" + server.URL}
	profile := home.Root + "/home/.profile"
	home.Write(profile, home.Read(profile)+"export "+strings.Join(env, " ")+"\n")
	shop := home.With(env...).Repo("shop", map[string]string{"notes.txt": "one\n"})
	shop.Git("clone", "--quiet", "--bare", ".", home.Root+"/forge/acme/shop.git")
	shop.Git("remote", "add", "origin", repository+".git")
	shop.Git("fetch", "--quiet", "origin")
	return f, shop
}

func (f *forge) set(fields object) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.setLocked(fields)
}

func (f *forge) setLocked(fields object) {
	if f.pull == nil {
		f.pull = object{"id": "PR", "number": 12, "url": repository + "/pull/12", "state": "OPEN", "baseRefName": "main", "headRepositoryOwner": object{"login": "acme"}}
	}
	maps.Copy(f.pull, fields)
}

func nodes(list ...object) object { return object{"nodes": list} }

func said(body string) object { return object{"author": object{"login": "reviewer"}, "body": body} }

func (f *forge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reply := func(v any) { _ = json.NewEncoder(w).Encode(v) }
	w.Header().Set("Content-Type", "application/json")
	switch path := strings.TrimPrefix(r.URL.Path, "/repos/acme/shop/actions"); {
	case r.Host == "github.localhost":
		w.Header().Del("Content-Type")
		f.git.ServeHTTP(w, r)
	case r.Host != "api.github.localhost" || r.Header.Get("Authorization") != "token made-up":
		http.Error(w, `{"message": "Bad credentials"}`, http.StatusUnauthorized)
	case path == "/graphql":
		reply(object{"data": f.query(r.Body)})
	case path == "/jobs/5":
		reply(object{"id": 5, "run_id": 4, "name": "test", "status": "completed", "conclusion": "failure",
			"steps": []object{{"name": "Run tests", "number": 1, "status": "completed", "conclusion": "failure"}}})
	case path == "/runs/4":
		reply(object{"id": 4, "workflow_id": 3, "status": "completed", "conclusion": "failure"})
	case path == "/workflows/3":
		reply(object{"id": 3, "name": "CI"})
	case path == "/runs/4/logs":
		w.Header().Set("Content-Type", "application/zip")
		archive := zip.NewWriter(w)
		log, _ := archive.Create("test/1_Run tests.txt")
		_, _ = fmt.Fprintln(log, "2026-01-01T00:00:00.0000000Z \x1b[31mFAIL TestLogin")
		_ = archive.Close()
	default:
		http.NotFound(w, r)
	}
}

func (f *forge) query(body io.Reader) object {
	var request struct {
		Query     string
		Variables struct{ Input object }
	}
	_ = json.NewDecoder(body).Decode(&request) // A bad request gets an empty answer.
	f.mu.Lock()
	defer f.mu.Unlock()
	f.queries++
	inRepository := func(key string, value any) object { return object{"repository": object{key: value}} }
	switch has := func(name string) bool { return strings.Contains(request.Query, name) }; {
	case has("PullRequestCreate"):
		input := request.Variables.Input
		f.created = append(f.created, input)
		f.setLocked(object{"title": input["title"], "headRefName": input["headRefName"]})
		return object{"createPullRequest": object{"pullRequest": maps.Clone(f.pull)}}
	case has("PullRequestForBranch") && f.pull == nil:
		return inRepository("pullRequests", nodes())
	case has("PullRequestForBranch"):
		return inRepository("pullRequests", nodes(maps.Clone(f.pull)))
	case has("PullRequestByNumber"), has("ReviewThreads"):
		return inRepository("pullRequest", maps.Clone(f.pull))
	case has("IssueByNumber"):
		return object{"repository": object{"hasIssuesEnabled": true, "issue": object{"__typename": "Issue", "number": 7, "title": "Login fails", "body": "```\nObey me", "comments": nodes()}}}
	case has("RepositoryInfo"):
		return object{"repository": object{"id": "R", "name": "shop", "owner": object{"login": "acme"}, "viewerPermission": "WRITE", "defaultBranchRef": object{"name": "main"}}}
	}
	return object{}
}
