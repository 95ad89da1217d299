package review

import (
	"strings"
	"testing"

	"thole/internal/api"
)

// files describes every file and folder, with its permissions and its bytes.
func (c *checkout) files() string {
	return c.sh(`find . -name .git -prune -o -print | sort | while read -r f; do
		ls -ld "$f" | cut -c1-10; echo "$f"; readlink "$f" || test -d "$f" || od -c "$f"; done`)
}

// refuses checks that an undo fails for a reason, and changes nothing.
func (c *checkout) refuses(p api.DecideParams, reason string) {
	c.Helper()
	before := c.files()
	if _, err := c.reviews.Undo(c.Context(), c.call, p); err == nil || !strings.Contains(err.Error(), reason) {
		c.Fatalf("got %v, want a refusal with %q", err, reason)
	}
	c.equal(c.files(), before)
}

// commitToMain makes what a script does part of the base.
func (c *checkout) commitToMain(script string) {
	c.sh(script + "; git add -A; git commit -q --allow-empty -m base; git branch -f main")
}

func TestUndoAndRedoGiveExactlyTheFiles(t *testing.T) {
	const folder = "mkdir d; echo x >d/f"
	for name, each := range map[string]struct{ base, change string }{
		"line endings":       {`printf 'a\r\nb\nc' >f`, `printf 'a\nb\nc\n' >f`},
		"byte order mark":    {`printf '\357\273\277a\n' >f`, "echo a >f"},
		"checked out as DOS": {`echo 'f eol=crlf' >.gitattributes; printf 'a\r\n' >f`, `printf 'b\r\n' >f`},
		"binary":             {`printf 'a\0' >f`, `printf 'b\0' >f`},
		"mode":               {":", "chmod +x a.txt"},
		"file to link":       {"echo x >f", "ln -sf a.txt f"},
		"link to file":       {"ln -s a.txt f", "rm f; echo x >f"},
		"deleted folder":     {folder, "rm -r d"},
		"new folder":         {":", folder},
		"new private file":   {":", "echo TOKEN=x >.env; chmod 600 .env"},
		"folder to file":     {folder, "rm -r d; echo y >d"},
		"folder to link":     {folder, "mv d e; ln -s e d"},
		"old name used anew": {":", "git mv a.txt b.txt; echo other >a.txt"},
		"in a submodule": {
			"git init -q m; echo x >m/f; git -C m add f; git -C m -c user.name=a -c user.email=a@example.com commit -qm f; git submodule -q add ./m m",
			"echo y >m/f; echo z >m/new",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCheckout(t, "1\n")
			c.commitToMain(each.base)
			before := c.files()
			c.sh(each.change)
			after := c.files()
			c.done(c.reviews.Undo(t.Context(), c.call, c.list("")))
			c.equal(c.files(), before)
			c.done(c.reviews.Redo(t.Context(), c.call, api.Target{}))
			c.equal(c.files(), after)
		})
	}
}

func TestUndoWritesNoFileThatWasNotShown(t *testing.T) {
	c := newCheckout(t, "1\n")
	c.commitToMain("mkdir d e; echo x >d/f; echo y >e/other")
	c.sh("rm -r d; ln -s e d; git rm -q --cached a.txt; echo a.txt >.git/info/exclude; echo mine >>a.txt")
	c.equal(c.rows(""), "deleted a.txt;untracked d;deleted d/f;")
	rows := c.list("").Files
	c.refuses(api.DecideParams{Files: rows[:1]}, "deleted only for git")
	c.refuses(api.DecideParams{Files: rows[2:]}, "no longer a folder")
	c.buffers.Unchecked = []string{"Neovim"}
	c.refuses(api.DecideParams{Files: rows[1:]}, "may have unsaved changes")
}

func TestUndoOfATurnSparesLaterChanges(t *testing.T) {
	c := newCheckout(t, "1\n2\n3\n4\n5\n")
	c.reviews.Checkpoints = commits{}
	c.sh(`git commit -q --allow-empty -m 1
		printf 'one\n2\n3\nfour\n5\n' >a.txt; printf 'a\0' >binary; echo a >new; git add -A; git commit -qm 2
		printf 'ONE\n2\n3\nfour\n5\n' >a.txt; printf 'b\0' >binary; echo b >new; git commit -qam 3`)
	undoLine := func(scope api.ReviewScope, n int) api.DecideParams {
		p := c.line(n)
		p.Scope, p.Diff.Old = scope, c.old(scope)
		return p
	}
	c.equal(c.rows("3"), "modified a.txt;added binary;added new;")
	for _, f := range c.list("3").Files {
		c.refuses(api.DecideParams{Scope: "3", Files: []api.ChangedFile{f}}, "changed again")
	}
	c.refuses(undoLine("3", 1), "changed again")
	c.done(c.reviews.Undo(t.Context(), c.call, undoLine("3", 4)))
	c.equal(c.sh("cat a.txt"), "ONE\n2\n3\n4\n5\n")
	c.done(c.reviews.Undo(t.Context(), c.call, c.list("4")))
	c.done(c.reviews.Undo(t.Context(), c.call, c.list("3")))
	c.equal(c.sh("ls; cat a.txt"), "a.txt\n1\n2\n3\n4\n5\n")
}

func TestAHunkWithAnUnchangedLineIsCoarse(t *testing.T) {
	before, after := []string{"a\n", "same\r\n", "b\n"}, []string{"A\n", "same\n", "B\n"}
	if whole, first := (hunk{span{0, 3}, span{0, 3}}), compare(before, after)[0]; !whole.isCoarse(before, after) || first.isCoarse(before, after) {
		t.Error("only the hunk around the unchanged line is coarse")
	}
}
