// Package tasks tests tasks and their history through the real programs and the real runners.
package tasks

import (
	"os"
	"slices"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

type (
	files = map[string]string
	args  = harness.Args
)

func trusted(t *testing.T, f files) *harness.Home {
	t.Helper()
	t.Parallel()
	shop := harness.New(t).Repo("shop", f)
	shop.Thole("trust", "set", shop.Dir, "trusted")
	return shop
}

func history(h *harness.Home, flags ...string) []api.Run {
	h.T.Helper()
	return harness.Decode[[]api.Run](h.T, h.Thole(append([]string{"history", "--json"}, flags...)...))
}

func exists(h *harness.Home, name string) bool {
	_, err := os.Stat(h.Path(name))
	return err == nil
}

// expectHistory fails unless the runs, oldest first, have these statuses.
func expectHistory(h *harness.Home, want ...api.RunStatus) {
	h.T.Helper()
	var got []api.RunStatus
	for _, r := range slices.Backward(history(h)) {
		got = append(got, r.Status)
	}
	if !slices.Equal(got, want) {
		h.T.Errorf("the history has %v, want %v", got, want)
	}
}

func TestAnAgentIsRefusedUntilTheUserTrustsTheProject(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", files{"Makefile": "X := $(shell touch parsed)\ntest:\n\ttouch ran\n"})
	agent, advice := shop.Agent(), "thole trust set "+shop.Dir+" trusted"
	harness.Contains(t, agent.Call("task_list", nil)+agent.Call("task_info", args{"name": "test"}), `"name":"test"`, "touch ran")
	harness.Contains(t, agent.Fails("task_run", args{"name": "test"}), advice)
	harness.Contains(t, shop.AsAgent().Fails(1, "task", "run", "test"), advice)
	harness.Contains(t, shop.AsAgent().Fails(1, "trust", "set", shop.Dir, "trusted"), "only the user")
	if exists(shop, "parsed") || exists(shop, "ran") {
		t.Fatal("the project's code ran")
	}

	shop.Thole("task", "run", "test")
	shop.MustExec("sh", "-c", advice)
	shop.Git("worktree", "add", "-q", "../fix")
	fix := shop.In("../fix")
	fix.Agent().Call("task_run", args{"name": "test"})
	if !exists(shop, "ran") || !exists(fix, "ran") {
		t.Error("a task did not run in its session's directory")
	}
	expectHistory(shop, api.RunRefused, api.RunRefused, api.RunPassed, api.RunPassed)
}

func TestARiskyTaskAsksEachTime(t *testing.T) {
	shop := trusted(t, files{
		"Makefile":     "test: ; @true\ndeploy: ; @touch shipped\nall: test deploy\nnested: ; @$(MAKE) -s all\n",
		"package.json": `{"scripts": {"bundle": "true", "postbundle": "touch shipped # publish"}}`,
	})
	window, agent := shop.Window(), shop.Agent()
	agent.Call("task_run", args{"name": "test"})
	for _, run := range []args{
		{"name": "deploy"}, {"name": "test", "args": []string{"deploy"}}, {"name": "all"}, {"name": "nested"}, {"name": "bundle"},
		{"name": "test", "args": []string{"T:=$(shell touch shipped)"}},
	} {
		pending := agent.Go("task_run", run)
		harness.Contains(t, window.Answer(false).Title, "Claude Code asks to run "+run["name"].(string))
		harness.Contains(t, pending.Fails(), "denied")
		if exists(shop, "shipped") {
			t.Fatalf("%v ran though it was denied", run)
		}
		pending = agent.Go("task_run", run)
		window.Answer(true)
		pending.Succeeds()
		harness.Must(t, os.Remove(shop.Path("shipped")))
	}
	typed := shop.AsAgent().Start("task", "run", "test", "--", "deploy")
	harness.Contains(t, window.Answer(false).Details[0], "make test deploy")
	if r := typed.Wait(); r.Code != 1 || exists(shop, "shipped") {
		t.Errorf("typed in the agent's shell: %+v", r)
	}
	shop.Thole("task", "run", "deploy")

	shop.Write("Makefile", "test: ; ./deploy\n")
	pending := agent.Go("task_run", args{"name": "test"})
	window.Answer(false)
	pending.Fails()
}

func TestASecretFileThatAMakefileIncludesGivesNoTextAndStillCountsForRisk(t *testing.T) {
	shop := trusted(t, files{
		".env":     "TOKEN=hunter2\nTOOL=deploy\nhunter3: \n",
		"values":   "KEY=hunter4\n",
		"Makefile": "include linked.mk .env.local\nleak: $(TOKEN) $(KEY)\nship:\n\t./$(TOOL).sh\n",
	})
	harness.Must(t, os.Symlink(".env", shop.Path("linked.mk")))
	harness.Must(t, os.Symlink("values", shop.Path(".env.local")))
	agent := shop.Agent()
	leak, ship := agent.Call("task_info", args{"name": "leak"}), agent.Call("task_info", args{"name": "ship"})
	harness.Lacks(t, agent.Call("task_list", nil)+leak+ship, "hunter", "deploy")
	harness.Lacks(t, leak, `"risk"`)
	harness.Contains(t, ship, `"risk":"a secret file`)
	harness.Contains(t, shop.Thole("task", "list"), "hunter3")
}

func TestATaskThatAnAgentStartedCannotSetTrust(t *testing.T) {
	shop := trusted(t, files{"thole.toml": "[tasks.sly]\ncommand = 'env -u CLAUDECODE -u THOLE_PANE thole trust set shop trusted --confirm nothing'"})
	harness.Contains(t, shop.Agent().Call("task_run", args{"name": "sly"}), `"exit_code":1`, "only the user")
	harness.Contains(t, shop.AsAgent().Fails(1, "task", "run", "sly"), "only the user")
	harness.Lacks(t, shop.Thole("trust", "list", "--json"), "nothing")
	shop.Thole("task", "run", "sly")
	harness.Contains(t, shop.Thole("trust", "list", "--json"), "nothing")
}

func TestAnAgentSeesAndCancelsOnlyWhatItMay(t *testing.T) {
	shop := trusted(t, files{"Makefile": "wait: ; @echo waiting; sleep 600\n"})
	users := shop.Start("task", "run", "wait")
	users.AwaitOutput("waiting")
	shop.Git("worktree", "add", "-q", "../fix")
	other := shop.In("../fix").Agent()
	harness.Contains(t, other.Call("run_list", nil), `"runs":[]`)
	harness.Contains(t, other.Fails("run_output", args{"id": 1})+other.Fails("run_cancel", args{"id": 1}), "there is no run 1")

	window, agent := shop.Window(), shop.Agent()
	harness.Contains(t, agent.Call("run_list", nil), `"task":"wait"`)
	harness.Contains(t, agent.Call("run_list", args{"mine": true}), `"runs":[]`)
	pending := agent.Go("run_cancel", args{"id": 1})
	harness.Contains(t, window.Answer(true).Details[0], "cancel run 1 (make wait), which the user started")
	harness.Contains(t, pending.Succeeds(), `"status":"cancelled"`)
	if r := users.Wait(); r.Code == 0 {
		t.Errorf("a cancelled run: %+v", r)
	}
}

func TestAFolderThatOnlyClaimsToBeAWorktreeGetsNoTrust(t *testing.T) {
	shop := trusted(t, files{"Makefile": "test: ; @touch ran\n"})
	shop.Git("worktree", "add", "-q", "../fix")
	for name, claim := range map[string]files{
		"../own-records": {".git/HEAD": "ref: refs/heads/main\n", ".git/commondir": "../../shop/.git\n"},
		"../fix-records": {".git": "gitdir: ../shop/.git/worktrees/fix\n"},
	} {
		claim["Makefile"] = "test: ; @touch ran\n"
		for file, content := range claim {
			shop.Write(name+"/"+file, content)
		}
		unpacked := shop.In(name)
		harness.Contains(t, unpacked.AsAgent().Fails(1, "task", "run", "test"), "thole trust set "+unpacked.Dir+" trusted")
	}
	shop.MustExec("mv", "../fix", "../moved")
	shop.In("../moved").AsAgent().Thole("task", "run", "test")
}
