package worktree

import (
	"os"
	"testing"

	"thole/test/harness"
)

func TestGitHasTheLoginShellsSettingsFromTheFirstCall(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	shop := h.Repo("shop", map[string]string{".gitattributes": "loud.txt filter=loud\nodd.txt filter=odd\n", "loud.txt": "hello\n", "odd.txt": "abc\n"})
	other := h.Repo("other", map[string]string{"other.txt": "other\n"})
	h.Write("dotfiles/git/ignore", "private.txt\n")
	h.Write("dotfiles/gitconfig", "[filter \"loud\"]\nsmudge = shout\nclean = tr A-Z a-z\n")
	harness.Must(t, os.Chmod(h.Write("tools/shout", "#!/bin/sh\nexec tr a-z A-Z\n"), 0o755))
	h.Write("home/.profile", h.Read("home/.profile")+
		"export PATH=$PATH:"+h.Path("tools")+" XDG_CONFIG_HOME="+h.Path("dotfiles")+" GIT_CONFIG_GLOBAL="+h.Path("dotfiles/gitconfig")+"\n"+
		"export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=filter.odd.smudge GIT_CONFIG_VALUE_0='tr a x'\n"+
		"export GIT_DIR="+other.Path(".git")+" GIT_INDEX_FILE="+other.Path(".git/index")+"\n")

	fix := shop.In(shop.Thole("session", "new", "fix"))
	harness.Contains(t, fix.Read("loud.txt")+fix.Read("odd.txt"), "HELLO", "xbc")
	fix.Write("private.txt", "private\n")
	fix.Write("public.txt", "public\n")
	changes := fix.Thole("session", "changes")
	harness.Contains(t, changes, "public.txt")
	harness.Lacks(t, changes, "private.txt", "other.txt")
}
