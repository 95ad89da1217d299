package worktree

import (
	"testing"

	"thole/internal/api"
	"thole/internal/files"
)

func TestChanges(t *testing.T) {
	f := newFixture(t)
	f.sh(f.main.Dir, `commit gone 1; commit touched 2`)
	s := f.add("fix")
	f.sh(s.Dir, `commit committed new; git mv a 'é [id]'; git commit -qm rename; (cd $MAIN; commit theirs 1); git merge -q main
		echo 21 >>'é [id]'; printf 'x\r\ny\r\n' >b; rm gone; touch -t 200101010000 touched; printf '1\n2' >:new; printf '\0' >image; echo 1 >.env`)
	base := f.sh(s.Dir, `git rev-parse main`)
	call := api.Call{Session: s}
	changes, err := Changes(t.Context(), s.Dir, true)
	f.must(err)
	f.equal(changes, api.Changes{Base: base, Added: 6, Removed: 2, Files: []api.ChangedFile{
		{Path: ":new", Status: "untracked", Added: 2},
		{Path: "b", Status: "modified", Added: 2, Removed: 1},
		{Path: "committed", Status: "added", Added: 1},
		{Path: "gone", Status: "deleted", Removed: 1},
		{Path: "image", Status: "untracked", Binary: true},
		{Path: "é [id]", OldPath: "a", Status: "renamed", Added: 1},
	}})

	for path, want := range map[string]api.BaseText{
		"b":             {Base: base, Exists: true, Text: "b\n"},
		s.Dir + "/gone": {Base: base, Exists: true, Text: "1\n"},
		"committed":     {Base: base},
		"*":             {Base: base},
		".":             {Base: base},
	} {
		got, err := BaseText(t.Context(), call, api.BaseTextParams{Path: path})
		f.must(err)
		f.equal(got, want)
	}
	_, err = BaseText(t.Context(), call, api.BaseTextParams{Path: "../shop/b"})
	f.fails(err, "is not in the session")
}

func TestChangesOfOtherSessions(t *testing.T) {
	f := newFixture(t)
	f.sh(f.main.Dir, `commit unpushed 1; mkdir $ROOT/plain; git init -q $ROOT/empty; cd $ROOT/empty; echo 1 >staged; git add .`)
	for dir, want := range map[string][]api.ChangedFile{
		"shop":  {{Path: "unpushed", Status: "added", Added: 1}},
		"empty": {{Path: "staged", Status: "added", Added: 1}},
		"plain": {},
	} {
		changes, err := Changes(t.Context(), f.root+"/"+dir, true)
		f.must(err)
		f.equal(changes.Files, want)
	}
}

func TestOnlyATrustedProjectRunsItsOwnFilters(t *testing.T) {
	f := newFixture(t)
	f.sh(f.main.Dir, `echo '* filter=f' >.git/attributes; git config core.attributesFile .git/attributes; echo more >>b
		git config extensions.worktreeConfig true; git config --worktree filter.f.clean "touch $ROOT/ran; cat"; git config filter.f.required true`)
	for _, trusted := range []bool{false, true} {
		changes, err := Changes(t.Context(), f.main.Dir, trusted)
		f.must(err)
		f.equal(changes.Files, []api.ChangedFile{{Path: "b", Status: "modified", Added: 1}})
		f.equal(files.Exists(f.root, "ran"), trusted)
	}
}
