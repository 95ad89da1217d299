package daemon

import (
	"os"
	"slices"
	"strings"
	"testing"

	"thole/test/harness"
)

// tab is a script that does what bash does when Tab is pressed. Its first line replaces the
// bash-completion package.
const tab = `_get_comp_words_by_ref() { words=("${COMP_WORDS[@]}") cword=$COMP_CWORD cur=${COMP_WORDS[COMP_CWORD]} prev=; }
compopt() { :; }
source <(thole completion bash)
COMP_WORDS=(thole "$@") COMP_CWORD=$# COLUMNS=200
__start_thole
printf '%s\n' "${COMPREPLY[@]}"`

func TestTheShellCompletesPanesSessionsAndTasks(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	shop := h.Repo("shop", map[string]string{
		"package.json": `{"scripts": {"lint": "echo $(touch ran) ` + "`touch ran`" + `", "test": "true", "$(touch ran)": "true", "a;touch ran": "true"}}`,
		"Procfile":     "web: cat",
	})
	shop.Thole("new", "--title", "$(touch ran)", "--", "cat")
	shop.Thole("session", "new", "fix")
	shop.Thole("session", "new", "done")
	shop.Thole("session", "close", "done")
	h.Repo("blog", map[string]string{"Procfile": "site: cat"}).Thole("session", "new", "fix")

	for typed, want := range map[string]string{
		"attach ": "1 blog blog/fix shop shop/fix", "capture ": "1",
		"session close ": "blog blog/fix shop shop/fix", "session info b": "blog blog/fix", "session restore ": "done",
		"task run ": "lint test", "task show t": "test", "server start ": "web", "server start --session blog ": "site",
	} {
		var got []string
		for line := range strings.Lines(shop.MustExec("bash", append([]string{"-c", tab, "bash"}, strings.Split(typed, " ")...)...)) {
			got = append(got, strings.Fields(line)[0])
		}
		if slices.Sort(got); strings.Join(got, " ") != want {
			t.Errorf("%q completes to %q, not %s", typed, got, want)
		}
	}
	if _, err := os.Stat(shop.Path("ran")); err == nil {
		t.Error("a name or a description has been run")
	}
}
