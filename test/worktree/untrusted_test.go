package worktree

import (
	"os"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

// unpacked returns an untrusted repository with a remote, whose agents may make and close sessions.
// The program $HOME/note leaves a line in $HOME/ran.
func unpacked(t *testing.T) *harness.Home {
	t.Parallel()
	shop := harness.New(t).Repo("shop", map[string]string{".gitattributes": "a.txt filter=f merge=m diff=d\n", "a.txt": "1\n2\n3\n"})
	harness.Must(t, os.Chmod(shop.Write("../home/note", "#!/bin/sh\necho \"$@\" >>\"$HOME/ran\"\ncat\n"), 0o755))
	shop.MustExec("sh", "-ec", "git clone -q --bare . ../origin.git; git remote add origin $HOME/../origin.git; git fetch -q")
	shop.Thole("consent", "grant", "control")
	return shop
}

func ran(h *harness.Home) string {
	data, _ := os.ReadFile(h.Root + "/home/ran") // The file is missing if nothing ran.
	return string(data)
}

func TestAnAgentsCloseRunsNothingThatAnUntrustedRepositoryNames(t *testing.T) {
	const overSSH = "git config remote.origin.url host.invalid:shop; "
	for name, script := range map[string]string{
		"a clean filter":     `git config filter.f.clean "$HOME/note"; git config filter.f.required true`,
		"an included filter": `git config -f .git/more filter.f.clean "$HOME/note"; git config includeIf.onbranch:fix.path more`,
		"a worktree's own":   `git config extensions.worktreeConfig true; git config -f .git/worktrees/fix/config.worktree filter.f.clean "$HOME/note"`,
		"an ssh command":     overSSH + `git config core.sshCommand "$HOME/note </dev/null"`,
		"an upload-pack":     `git config remote.origin.uploadpack "$HOME/note </dev/null"`,
		"an ext remote":      `git config protocol.ext.allow always; git config remote.origin.url "ext::sh -c $HOME/note</dev/null"`,
	} {
		t.Run(name, func(t *testing.T) {
			shop := unpacked(t)
			fix := shop.In(shop.Thole("session", "new", "fix"))
			fix.MustExec("sh", "-ec", "echo 4 >>a.txt; git commit -qam four; git push -q origin fix; touch -t 202001010000 a.txt")
			shop.MustExec("sh", "-ec", script)

			check := harness.MustCall(fix.AsAgent(), api.SessionCloseCheck, api.CloseParams{})
			fix.AsAgent().Thole("session", "changes")
			if len(check.Blockers) > 0 || ran(shop) != "" {
				t.Fatalf("the blockers are %q, and this ran: %q", check.Blockers, ran(shop))
			}
			fix.AsAgent().Thole("session", "close")
			shop.AsAgent().Thole("session", "restore", "fix")
			equal(t, ran(shop), "")

			shop.Thole("trust", "set", ".", "trusted")
			harness.MustCall(fix.AsAgent(), api.SessionCloseCheck, api.CloseParams{})
			if ran(shop) == "" {
				t.Error("the command does not run in a trusted project either")
			}
		})
	}
}

func TestAnAgentsSessionRunsNoHookMonitorOrMergeDriverOfAnUntrustedRepository(t *testing.T) {
	shop := unpacked(t)
	shop.MustExec("sh", "-ec", `mkdir -p .git/hooks; for hook in post-checkout reference-transaction post-index-change; do cp $HOME/note .git/hooks/$hook; done
		git config core.fsmonitor "$HOME/note"; git config merge.m.driver "$HOME/note"; git config diff.d.textconv "$HOME/note"`)
	fix := shop.In(shop.AsAgent().Thole("session", "new", "fix"))
	equal(t, ran(shop), "")
	const commit = " >a.txt; git -c core.hooksPath=/dev/null -c core.fsmonitor=false commit -qam edit"
	fix.MustExec("sh", "-ec", "echo ours"+commit)
	shop.MustExec("sh", "-ec", "echo theirs"+commit)
	harness.Contains(t, fix.AsAgent().Fails(1, "session", "close"), "1 unpushed commit")
	equal(t, ran(shop), "")
}

func TestAWorktreeThatNeedsAnUntrustedFilterIsMadeOnlyForTheUser(t *testing.T) {
	shop := unpacked(t)
	shop.Git("config", "filter.unused.smudge", "$HOME/note")
	shop.AsAgent().Thole("session", "new", "plain")

	shop.MustExec("sh", "-ec", `git config -f .git/more filter.f.smudge '$HOME/note | tr 1 x'; git config -f .git/more filter.f.clean 'tr x 1'
		git config includeIf.onbranch:fix.path more`)
	harness.Contains(t, shop.AsAgent().Fails(1, "session", "new", "fix"), "a.txt", "thole trust set "+shop.Dir+" trusted")
	equal(t, ran(shop)+shop.Git("branch", "--list", "fix"), "")

	harness.Contains(t, shop.In(shop.Thole("session", "new", "fix")).Read("a.txt"), "x\n2")
	shop.Thole("session", "close", "fix")
}

func TestTheUsersOwnFilterStandsInForAnUntrustedOne(t *testing.T) {
	shop := unpacked(t)
	shop.Git("config", "--global", "filter.f.smudge", "tr 1 x")
	shop.Git("config", "filter.f.smudge", "$HOME/note")
	harness.Contains(t, shop.In(shop.AsAgent().Thole("session", "new", "fix")).Read("a.txt"), "x\n2")
	equal(t, ran(shop), "")
}

func TestGitLFSWorksForAnAgentInAnUntrustedRepository(t *testing.T) {
	shop := unpacked(t)
	shop.MustExec("sh", "-ec", `git lfs install --local --skip-repo; echo '*.bin filter=lfs -text' >.gitattributes; echo large >a.bin
		git add .; git commit -qm large`)
	harness.Contains(t, shop.Git("show", "HEAD:a.bin"), "oid sha256:")
	equal(t, shop.In(shop.AsAgent().Thole("session", "new", "fix")).Read("a.bin"), "large\n")
}
