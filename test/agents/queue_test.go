//go:build linux

package agents

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/test/harness"
)

// claudeAsks returns a line that makes a fake Claude Code fire its PermissionRequest hook.
func claudeAsks(h *harness.Home, tool string, input object) string {
	payload := h.Write(h.Root+"/"+tool+".json", encode(object{"hook_event_name": "PermissionRequest", "session_id": "c1", "tool_name": tool, "tool_input": input}))
	return "thole hook claude needs-input < " + payload
}

func TestAnAgentsRequestIsPrivateAndOnlyTheUserAnswersIt(t *testing.T) {
	const secret = "sk-live-4f9a8b7c6d5e4f3a"
	shop := newHome(t).Repo("shop", map[string]string{".env": "API_KEY=" + secret + "\n"})
	standIn(shop, "claude")
	agent := start(shop, "claude")
	events := shop.Start("events")
	events.AwaitOutput("stream.ready")

	agent.do("send", claudeAsks(shop, "Bash", object{"command": "zebra --key " + secret}))
	events.AwaitOutput("approval.asked")
	r := harness.MustCall(shop, api.ApprovalList, api.None{})[0]
	harness.Contains(t, r.Details[0], "zebra --key")
	equal(t, harness.MustCall(shop, api.ApprovalShow, api.ShowRequestParams{ID: r.ID}).Text, "zebra --key "+secret)
	harness.Contains(t, shop.AsAgent().Fails(1, "approve", r.ID), "only the user")
	_, err := harness.Call(shop.AsAgent(), api.ApprovalShow, api.ShowRequestParams{ID: r.ID})
	if err == nil {
		t.Error("an agent has read the request")
	}
	harness.Lacks(t, encode(r)+shop.Thole("list", "--json"), secret)
	shop.Thole("deny", r.ID)
	agent.shows(`"behavior":"deny"`)

	agent.do("send", claudeAsks(shop, "Edit", object{"file_path": shop.Path(".env"), "old_string": secret, "new_string": "giraffe"}))
	r = awaitQueue(agent, ".env")[0]
	equal(t, harness.MustCall(shop, api.ApprovalShow, api.ShowRequestParams{ID: r.ID}), api.AskText{Files: []api.FileEdit{{Path: shop.Path(".env"), Secret: true}}})

	// The agent dies, and leaves its hook running.
	harness.Must(t, proc.Signal(agent.info().PID, syscall.SIGKILL))
	harness.Until(t, "the request to go", func() bool { return strings.Count(events.Stdout(), "approval.ended") == 2 })
	harness.Lacks(t, events.Stdout(), secret, "giraffe")
	shop.Thole("daemon", "stop")
	read := 0
	harness.Must(t, filepath.WalkDir(shop.Dialer().Home.Root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path) // The keeper may be removing its files.
			read += len(content)
			if strings.Contains(string(content), "zebra") || strings.Contains(string(content), "giraffe") {
				t.Errorf("%s has the text of a request", path)
			}
		}
		return err
	}))
	if read == 0 {
		t.Error("the daemon has stored nothing to look through")
	}
}

func TestAHookNeverFailsAndAnswersNothingByItself(t *testing.T) {
	shop := newHome(t).Repo("shop", nil)
	ask := claudeAsks(shop, "Bash", object{"command": "ls"})
	equal(t, shop.Exec("sh", "-c", ask), harness.Result{})
	shop.Fails(3, "daemon", "status")

	shop.Thole("session", "list")
	for _, line := range []string{"thole hook", "thole hook nobody nothing", "echo '{' | thole hook claude", "echo '[1]' | thole hook claude done"} {
		equal(t, shop.Exec("sh", "-c", line), harness.Result{})
	}
	daemon := harness.MustCall(shop, api.DaemonStatus, api.None{}).PID
	harness.Must(t, proc.Signal(daemon, syscall.SIGSTOP))
	stalled := shop.Exec("sh", "-c", ask)
	harness.Must(t, proc.Signal(daemon, syscall.SIGCONT))
	equal(t, stalled, harness.Result{})
}

func TestARequestComesBackAfterARestartUnlessItWasAnsweredMeanwhile(t *testing.T) {
	shop := newHome(t).Repo("shop", nil)
	standIn(shop, "claude")
	agent, transcript := start(shop, "claude"), shop.Write(shop.Root+"/transcript.jsonl", "")
	ask := func(id string) {
		hook := func(event, name string) string {
			input := bashInput("echo " + id)
			input["hook_event_name"], input["tool_use_id"], input["transcript_path"] = name, id, transcript
			return hookLine(shop, event, input)
		}
		agent.do("send", hook("", "PreToolUse")+"; "+hook("needs-input", "PermissionRequest")+"; echo "+id+" is $((1+1))")
		awaitQueue(agent, "echo "+id)
	}
	ask("first")
	shop.Thole("daemon", "restart")
	awaitQueue(agent, "echo first")
	user := start(shop, "thole", "approve")
	user.shows(`> echo first\s+Approve\?`)
	user.do("send", "y")
	agent.shows(`"behavior":"allow"`)

	ask("second")
	daemon := harness.MustCall(shop, api.DaemonStatus, api.None{}).PID
	harness.Must(t, proc.Signal(daemon, syscall.SIGKILL))
	harness.Until(t, "the daemon to end", func() bool { return !proc.Alive(daemon) })
	shop.Write(transcript, `{"type":"call-started","toolUseId":"second"}`+"\n"+strings.Repeat("{}\n", 1<<19))
	shop.Thole("session", "list")
	agent.shows("second is 2")
	awaitQueue(agent)
	equal(t, strings.Count(agent.do("capture"), "behavior"), 1)
}
