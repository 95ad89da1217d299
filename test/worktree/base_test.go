package worktree

import (
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func TestNewStartsFromTheMainCheckoutUnlessToldToStack(t *testing.T) {
	shop := newShop(t, nil)
	feature := start(shop, "feature")
	commit(feature, "half.go", "package cart\n")

	r := feature.Run("session", "new", "hotfix")
	harness.Contains(t, r.Stderr, "It starts from main ("+shop.Git("rev-parse", "main")[:7]+").")
	hotfix := shop.In(strings.TrimSpace(r.Stdout))
	equal(t, hotfix.Git("rev-parse", "HEAD"), shop.Git("rev-parse", "main"))
	equal(t, hotfix.Agent().Info().Base, "main")

	stacked := start(feature, "stacked", "--from", "HEAD")
	equal(t, stacked.Git("rev-parse", "HEAD"), feature.Git("rev-parse", "HEAD"))
	shop.Thole("session", "close", "stacked")
	shop.Thole("session", "restore", "stacked")
	harness.Contains(t, stacked.Thole("session", "info"), "base      feature")
}

func TestBaseIsNamed(t *testing.T) {
	shop := newShop(t, nil)
	shop.MustExec("sh", "-ec", `git tag v1; git switch -qc ahead; git commit -q --allow-empty -m 1; git commit -q --allow-empty -m 2
		git push -q origin ahead:main ahead:develop ahead:taken ahead:theirs; git switch -q main; git branch -qD ahead`)
	old, ahead := shop.Git("rev-parse", "main"), shop.Git("rev-parse", "origin/main")
	behind := api.Base{Name: "main", Commit: old, Behind: 2, Upstream: "origin/main"}

	shop.Thole("session", "info")
	var offered []string
	for _, c := range harness.MustCall(shop, api.SessionBases, api.BasesParams{Name: "taken"}) {
		offered = append(offered, c.Name+"="+c.From+c.Branch)
	}
	equal(t, strings.Join(offered, " "),
		"main= origin/taken=taken origin/main=refs/remotes/origin/main origin/develop=refs/remotes/origin/develop origin/theirs=refs/remotes/origin/theirs")

	for _, c := range []struct {
		args []string
		want api.Base
		note string
	}{
		{[]string{"a"}, behind, "main is 2 commits behind origin/main"},
		{[]string{"b", "--from", "develop"}, api.Base{Name: "origin/develop", Commit: ahead}, ""},
		{[]string{"c", "--from", "v1"}, api.Base{Name: "v1", Commit: old}, ""},
		{[]string{"taken"}, behind, "origin/taken has the same name"},
		{[]string{"theirs", "--from", "theirs"}, api.Base{Name: "origin/theirs", Commit: ahead}, ""},
	} {
		made := harness.Decode[api.NewSession](t, shop.Thole(append([]string{"session", "new", "--json"}, c.args...)...))
		equal(t, made.Base, c.want)
		if notes := strings.Join(made.Notes, "\n"); c.note == "" {
			harness.Lacks(t, notes, "behind", "same name")
		} else {
			harness.Contains(t, notes, c.note)
		}
	}
	equal(t, shop.Git("rev-parse", "--abbrev-ref", "theirs@{upstream}"), "origin/theirs")

	shop.Git("switch", "-q", "--detach", "origin/main")
	equal(t, harness.Decode[api.NewSession](t, shop.Thole("session", "new", "--json", "d")).Base, api.Base{Commit: ahead})
}
