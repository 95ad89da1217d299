package review

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"thole/internal/api"
	"thole/internal/git"
	"thole/session/worktree"
)

func TestHunksCanBeTakenInAnyOrder(t *testing.T) {
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a\n", "b\n", "c\n", "d\n", "\n"}), 0, 12), func(l []string) []byte { return []byte(strings.Join(l, "")) })
	rapid.Check(t, func(t *rapid.T) {
		before, after, third := text.Draw(t, "before"), text.Draw(t, "after"), text.Draw(t, "third")
		hunks := compare(linesOf(before), linesOf(after))
		carried, clean := carry(before, after, before, toWins)
		untouched, _ := carry(before, before, third, toWins)
		carry(before, after, third, toWins) // Overlapping changes must stay within bounds.
		got := []string{string(revert(before, after, hunks)), string(carried), string(untouched), string(accept(before, before, after, hunks))}
		if want := []string{string(before), string(after), string(third), string(after)}; !clean || !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
		for i := range hunks {
			rest := slices.Delete(slices.Clone(hunks), i, i+1)
			if kept, want := accept(before, before, after, hunks[i:i+1]), revert(before, after, rest); string(kept) != string(want) {
				t.Fatalf("keeping hunk %d gave %q, want %q", i, kept, want)
			}
		}
	})
}

// A checkout is a session on a branch, with its reviews.
type checkout struct {
	*fixture
	reviews *Reviews
	call    api.Call
	buffers api.Buffers
}

func newCheckout(t *testing.T, text string) *checkout {
	t.Parallel()
	c := &checkout{fixture: newFixture(t)}
	c.call = api.Call{Session: c.session}
	c.reviews = &Reviews{Options: Options{
		Comments: c.Comments, Trusted: func(context.Context, api.Session) bool { return true }, Undone: func(api.Session, []api.UndoneHunk) {},
		Secret:  func(paths ...string) bool { return filepath.Base(paths[0]) == ".env" },
		Changed: worktree.Changes, Base: worktree.BaseCommit, At: worktree.ContentAt,
		Buffers: func(context.Context, string) api.Buffers { return c.buffers },
	}}
	c.write(text)
	c.sh("git init -qb main; git config user.name a; git config user.email a@example.com; git add -A; git commit -qm first; git checkout -qb topic")
	return c
}

func (c *checkout) sh(script string) string {
	c.Helper()
	cmd := exec.CommandContext(c.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = c.session.Dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.Fatalf("%s: %v: %s", script, err, out)
	}
	return string(out)
}

func (c *checkout) write(text string) {
	c.must(os.WriteFile(c.session.Dir+"/a.txt", []byte(text), 0o644))
}

func (c *checkout) equal(got, want string) {
	c.Helper()
	if got != want {
		c.Fatalf("got %q, want %q", got, want)
	}
}

func (c *checkout) old(scope api.ReviewScope) string {
	old, err := c.reviews.Text(c.Context(), c.call, api.ReviewTextParams{Scope: scope, Path: "a.txt"})
	c.must(err)
	return old.Text
}

func (c *checkout) line(n int) api.DecideParams {
	return api.DecideParams{Diff: &api.ShownDiff{Path: "a.txt", Old: c.old(""), New: c.sh("cat a.txt"), StartLine: n, EndLine: n}}
}

func (c *checkout) list(scope api.ReviewScope) api.DecideParams {
	changes, err := c.reviews.Changes(c.Context(), c.call, api.ReviewParams{Scope: scope})
	c.must(err)
	return api.DecideParams{Scope: scope, Files: changes.Files}
}

func (c *checkout) rows(scope api.ReviewScope) (rows string) {
	for _, f := range c.list(scope).Files {
		rows += f.Status + " " + f.Path + ";"
	}
	return rows
}

func (c *checkout) done(_ api.Decided, err error) { c.Helper(); c.must(err) }

func TestAKeptHunkComesBackOnlyIfItChanges(t *testing.T) {
	c := newCheckout(t, "1\n2\n3\n4\n5\n6\n7\n")
	c.write("one\n2\n3\nfour\n5\n6\n7\n")
	c.done(c.reviews.Keep(t.Context(), c.call, c.line(1)))
	c.equal(c.old(api.Unreviewed), "one\n2\n3\n4\n5\n6\n7\n")
	c.sh("git commit -qam work; git checkout -q main; echo 8 >>a.txt; git commit -qam theirs; git checkout -q topic; git merge -q --no-edit main")
	c.equal(c.old(api.Unreviewed), "one\n2\n3\n4\n5\n6\n7\n8\n")
	c.done(c.reviews.Keep(t.Context(), c.call, c.list(api.Unreviewed)))
	c.equal(c.rows(api.Unreviewed), "")
	c.sh("git checkout main -- a.txt")
	c.equal(c.rows("")+"|"+c.rows(api.Unreviewed), "|modified a.txt;")
}

func TestUndoKeepsTheFilesBytesAndCanBeTakenBack(t *testing.T) {
	c := newCheckout(t, "\uFEFFcaf\xe9\r\n2\r\n3\r\n4")
	c.write("\uFEFFtea\r\n2\r\n3\r\nfour")
	c.done(c.reviews.Undo(t.Context(), c.call, c.line(1)))
	c.equal(c.sh("cat a.txt"), "\uFEFFcaf\xe9\r\n2\r\n3\r\nfour")
	c.write("\uFEFFcaf\xe9\r\n2\r\nthree\r\nfour")
	c.done(c.reviews.Redo(t.Context(), c.call, api.Target{}))
	c.equal(c.sh("cat a.txt"), "\uFEFFtea\r\n2\r\nthree\r\nfour")
}

func TestUndoOfEverythingAndItsRedo(t *testing.T) {
	c := newCheckout(t, "1\n2\n")
	c.sh("git mv a.txt b.txt; printf 'x\\0' >new; chmod +x new; ln -s nowhere link")
	c.done(c.reviews.Undo(t.Context(), c.call, c.list("")))
	c.equal(c.sh("ls; cat a.txt"), "a.txt\n1\n2\n")
	c.done(c.reviews.Redo(t.Context(), c.call, api.Target{}))
	c.equal(c.sh("test -x new; test -L link; ls; cat b.txt new"), "b.txt\nlink\nnew\n1\n2\nx\x00")
}

func TestOnlyWhatWasShownIsDecided(t *testing.T) {
	c := newCheckout(t, "1\n")
	c.write("2\n")
	stale := []api.DecideParams{c.line(1), c.list(""), {Files: []api.ChangedFile{{Path: "../outside"}}}}
	c.write("newer\n")
	for _, p := range stale {
		_, keeping := c.reviews.Keep(t.Context(), c.call, p)
		if _, undoing := c.reviews.Undo(t.Context(), c.call, p); keeping == nil || undoing == nil {
			t.Errorf("%+v was accepted", p)
		}
	}
	c.buffers.Unsaved = []api.UnsavedBuffer{{Path: "a.txt"}}
	if _, err := c.reviews.Undo(t.Context(), c.call, c.line(1)); err == nil {
		t.Error("a file with unsaved changes was undone")
	}
	c.equal(c.sh("cat a.txt")+c.rows(api.Unreviewed), "newer\nmodified a.txt;")
}

func TestAFileThatLeftTheIndexHasOneRow(t *testing.T) {
	c := newCheckout(t, "1\n")
	c.sh("git rm -q --cached a.txt; echo 2 >>a.txt")
	c.equal(c.rows(""), "modified a.txt;")
	c.sh("echo 1 >similar; git add similar")
	c.equal(c.rows(""), "modified a.txt;added similar;")
}

func TestCommentsFollowTheirText(t *testing.T) {
	c := newCheckout(t, "a\nsame\nb\nsame\nc\n")
	c.sh("echo TOKEN=x >.env")
	on := func(name string, line int, old bool) api.Comment {
		return api.Comment{Remark: api.Remark{Path: c.session.Dir + "/" + name, StartLine: line, EndLine: line, Base: old, Text: "why?"}}
	}
	_, err := c.reviews.PutComments(t.Context(), c.call, api.PutCommentsParams{Comments: []api.Comment{on(".env", 1, false), on("a.txt", 1, false), on("a.txt", 3, true), on("a.txt", 4, false)}})
	c.must(err)
	c.sh("git checkout -q main; (echo top; git show :a.txt) >a.txt; git commit -qam theirs; git checkout -q topic; git merge -q main")
	c.write("1\n2\n3\nsame\nb\nsame\nc\n")
	comments, err := c.reviews.ListComments(t.Context(), c.call, api.Target{})
	c.must(err)
	var got []any
	for _, each := range comments {
		got = append(got, each.StartLine, each.Quote, each.Gone)
	}
	if want := []any{1, "", false, 1, "a\n", true, 4, "b\n", false, 6, "same\n", false}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// commits stands in for the checkpoints: the last four commits are the start of a first turn, and the ends of three.
type commits struct{}

func (commits) Of(api.SessionID) ([]api.Checkpoint, error) {
	return []api.Checkpoint{{ID: 1, Tree: "HEAD~3"}, {ID: 2, Tree: "HEAD~2"}, {ID: 3, Tree: "HEAD~"}, {ID: 4, Tree: "HEAD"}}, nil
}

func (commits) Command(ctx context.Context, s api.Session, args ...string) *exec.Cmd {
	return git.Command(ctx, s.Dir, args...)
}

func TestOneTurnIsReviewedAlone(t *testing.T) {
	c := newCheckout(t, "1\n2\n3\n4\n5\n")
	c.reviews.Checkpoints = commits{}
	c.sh("sed -i.b s/1/one/ a.txt; git add -A; git commit -qm 1; printf 'one\\ntwo\\n3\\nfour\\n5\\n' >a.txt; rm a.txt.b; git commit -qam 2; echo 6 >>a.txt; git commit -qam 3")
	c.equal(c.rows("3")+c.old("3"), "modified a.txt;deleted a.txt.b;one\n2\n3\n4\n5\n6\n")
	hunk := c.line(2)
	hunk.Scope, hunk.Diff.Old = "3", c.old("3")
	c.done(c.reviews.Undo(t.Context(), c.call, hunk))
	c.done(c.reviews.Keep(t.Context(), c.call, c.list("3")))
	c.equal(c.sh("cat a.txt"), "one\n2\n3\nfour\n5\n6\n")
	c.equal(c.old("3"), "one\n2\n3\n4\n5\n6\n")
	c.equal(c.old(api.Unreviewed), "1\n2\n3\nfour\n5\n")
}
