package worktree

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

// standingOf returns what `session list` says of the session in h's folder.
func standingOf(h *harness.Home) string {
	for _, s := range harness.Decode[[]api.ListedSession](h.T, h.Thole("session", "list", "--json")) {
		if s.Dir == h.Dir {
			return strings.Join(s.Phrases(), "; ")
		}
	}
	return "not listed"
}

func twoSessions(t *testing.T, files map[string]string) (shop, a, b *harness.Home) {
	shop = harness.New(t).Repo("shop", files)
	return shop, shop.In(shop.Thole("session", "new", "a")), shop.In(shop.Thole("session", "new", "b"))
}

func TestStandingFromFirstEditToMerge(t *testing.T) {
	t.Parallel()
	const rest = "\n2\n3\n4\n5\n"
	shop, a, b := twoSessions(t, map[string]string{"cart.txt": "1" + rest + "6\n"})
	equal(t, standingOf(a), "")
	objects := shop.Git("count-objects")
	a.Write("cart.txt", "a"+rest+"6\n")
	b.Write("cart.txt", "1"+rest+"b\n")
	equal(t, standingOf(a), "uncommitted work")
	b.Write("cart.txt", "b"+rest+"6\n")
	equal(t, standingOf(a), "conflicts with session b in cart.txt; uncommitted work")
	equal(t, standingOf(b.AsAgent()), "uncommitted work")
	equal(t, shop.Git("count-objects"), objects)

	a.Git("commit", "-qam", "a")
	shop.Git("merge", "-q", "--squash", "a")
	shop.Git("commit", "-qm", "squashed")
	equal(t, standingOf(a), "merged into main")
	equal(t, standingOf(b.AsAgent()), "conflicts with main in cart.txt; 1 behind main; uncommitted work")

	b.Git("commit", "-qam", "b")
	equal(t, b.Exec("git", "rebase", "main").Code, 1)
	harness.Contains(t, shop.Thole("session", "list"), "b\tshop\tb\t"+b.Dir+"\trebase paused in cart.txt; 1 ahead of main; 1 behind main")
	b.Git("add", "cart.txt")
	b.Git("-c", "core.editor=true", "rebase", "--continue")
	equal(t, standingOf(b), "1 ahead of main")

	idle := shop.In(shop.Thole("session", "new", "idle"))
	shop.Git("merge", "-q", "--ff-only", "b")
	equal(t, standingOf(b), "merged into main")
	idle.Git("merge", "-q", "--ff-only", "main")
	equal(t, standingOf(idle), "")
}

func TestConflictsOfRenamesFoldersAndDrivers(t *testing.T) {
	t.Parallel()
	const body = "one\ntwo\nthree\nfour\nfive\nsix\nseven\n"
	shop, a, b := twoSessions(t, map[string]string{
		"old.txt": body, "docs/news.md": "news\n", "docs/.gitattributes": "news.md merge=union\n",
		"lock": "0\n", ".gitattributes": "lock merge=own filter=own\n",
	})
	shop.Thole("trust", "set", shop.Dir, "untrusted")
	mark := filepath.Join(shop.Root, "ran")
	shop.Git("config", "merge.own.driver", "touch "+mark)
	shop.Git("config", "filter.own.clean", "touch "+mark+"; cat")
	harness.Must(t, os.Remove(filepath.Join(a.Dir, "old.txt")))
	a.Write("new.txt", body+"a\n")
	b.Write("old.txt", body+"b\n")
	a.Write("thing", "a file\n")
	b.Write("thing/inside", "a folder\n")
	for name, h := range map[string]*harness.Home{"a": a, "b": b} {
		h.Write("docs/news.md", "news\n"+name+"\n")
		h.Write("lock", name+"\n")
	}
	equal(t, standingOf(b), "conflicts with session a in lock, new.txt, thing; uncommitted work")
	if _, err := os.Stat(mark); err == nil {
		t.Error("the untrusted project's driver or filter ran")
	}
}
