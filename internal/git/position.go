package git

// Tips are the commits that decide a checkout's [Position].
type Tips struct {
	// Head is the tip of the branch that the checkout works on, even during a rebase. It is empty before the first commit.
	Head   string
	Branch string
	// OnDefault says that Branch is the project's default branch.
	OnDefault bool
	// Local and Remote are the target branch and its copy on a remote. Either may be missing.
	Local, Remote Tip
}

// A Tip is a branch's full name and its commit.
type Tip struct{ Ref, ID string }

// A Position says how a checkout's commits relate to its target branch.
type Position struct {
	Target Tip
	// Fork is the latest commit that both have. It is empty without a target, and for unrelated histories.
	Fork          string
	Ahead, Behind int
	Merged        bool
}
