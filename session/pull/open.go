package pull

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/proc"
	"thole/internal/text"
)

var remoteAddress = regexp.MustCompile(`(?m)^remote:.*?(https?://[!-~]+)`)

// Open is [api.PullOpen].
func (p *Pulls) Open(ctx context.Context, call api.Call, params api.PullOpenParams) (opened api.PullOpened, err error) {
	s := call.Session
	ctx = git.WithTrust(ctx, true) // The user typed it, so their hooks and helpers apply.
	g, err := p.gh(ctx, call.Caller, s)
	if err != nil {
		return opened, err
	}
	if known := p.Of(s); known != nil && p.record(s).Fork {
		return opened, fmt.Errorf("#%d comes from a fork, and Thole pushes to none; `gh pr checkout %d` sets up a branch that can be pushed there", known.Number, known.Number)
	}
	b, err := p.findBranch(ctx, s)
	if err != nil {
		return opened, err
	}
	if params.Squash {
		if err := requireUnpublished(ctx, s, b); err != nil {
			return opened, err
		}
	}
	leftOut, err := p.commit(ctx, g, params.Message)
	if err != nil {
		return opened, err
	}
	if params.Squash {
		if err := g.squash(context.WithoutCancel(ctx), b, params.Message); err != nil {
			return opened, err
		}
	}
	log, err := git.Run(ctx, s.Dir, "log", "-z", "--reverse", "--no-merges", "--no-show-signature", "--format=%s%n%b", b.baseRef+"..HEAD", "--")
	if err != nil {
		return opened, err
	}
	if log == "" {
		return opened, fmt.Errorf("%s has no commit that %s lacks, so there is nothing for a pull request", s.Name, b.base)
	}
	_ = call.Stream(fmt.Sprintf("Pushing %s to %s", b.name, b.remote)) // A caller that has gone ends the context.
	printed, err := g.git(ctx, "", "push", "--set-upstream", "--", b.remote, git.Heads+b.name+":"+git.Heads+b.name)
	if err != nil {
		return opened, err
	}
	opened.Message = fmt.Sprintf("Pushed %s to %s.", b.name, b.remote)
	if len(leftOut) > 0 {
		opened.Message += " Secret files were left out: " + strings.Join(leftOut, ", ") + "."
	}

	v, err := g.view(ctx, 0)
	verb := "Updated"
	if err != nil || !v.state().Active() {
		verb = "Opened"
		v, err = g.create(ctx, b.base, log, p.record(s).Issue)
	}
	if err != nil {
		opened.Message += "\nNo pull request was opened: " + err.Error()
		if found := remoteAddress.FindStringSubmatch(printed); found != nil {
			opened.URL = found[1]
			opened.Message += "\nThe remote gave this address: " + opened.URL
		}
		return opened, nil
	}
	opened.Pull, opened.URL = new(v.state()), v.URL
	opened.Message += fmt.Sprintf("\n%s pull request #%d: %s", verb, v.Number, v.URL)
	return opened, p.remember(s, v.state())
}

// create opens a pull request for the commits in a log, whose messages each end in a NUL.
func (g gh) create(ctx context.Context, base, log string, issue int) (viewed, error) {
	messages := strings.Split(strings.TrimSuffix(log, "\x00"), "\x00")
	title, body, _ := strings.Cut(messages[0], "\n")
	if len(messages) > 1 {
		body = ""
		for _, message := range messages {
			subject, _, _ := strings.Cut(message, "\n")
			body += "- " + subject + "\n"
		}
	}
	body = text.Shorten(body, maxText)
	if issue > 0 {
		body += fmt.Sprintf("\nCloses #%d", issue)
	}
	address, err := g.run(ctx, "pr", "create", "--base="+base, "--title="+title, "--body="+strings.TrimSpace(body))
	if err != nil {
		return viewed{}, err
	}
	address = strings.TrimSpace(address)
	number, err := strconv.Atoi(address[strings.LastIndexByte(address, '/')+1:])
	return viewed{Number: number, Title: title, URL: address, State: "OPEN"}, err
}

// git runs a git command that may run the user's hooks or reach a remote. It returns all that git printed.
func (g gh) git(ctx context.Context, input string, args ...string) (string, error) {
	cmd := proc.Isolate(git.Command(ctx, g.dir, args...))
	cmd.Stdin = strings.NewReader(input)
	cmd.Env = git.Sanitize(g.env) // It has the user's identity, signing agent and PATH.
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %s (%w)", args[0], text.Tail(strings.TrimSpace(string(out)), maxText), err)
	}
	return string(out), nil
}

// A branch is what gets pushed, with the branch that it is to be merged into.
type branch struct {
	name, remote string
	// base is the name on the forge, and baseRef the full name of what this repository knows of it.
	base, baseRef string
}

func (p *Pulls) findBranch(ctx context.Context, s api.Session) (b branch, err error) {
	c, ok := git.At(s.Dir)
	if !ok {
		return b, fmt.Errorf("%s is not a git checkout, so it can have no pull request", s.Name)
	}
	b.name, ok = strings.CutPrefix(c.HeadRef(), git.Heads)
	if !ok || files.Exists(c.GitDir, "MERGE_HEAD") {
		return b, fmt.Errorf("%s is on no branch, or has a paused rebase or merge; finish that first", s.Name)
	}
	listed, err := git.Run(ctx, s.Dir, "remote")
	if err != nil {
		return b, err
	}
	remotes := strings.Fields(listed)
	if len(remotes) == 0 {
		return b, errors.New("the repository has no remote to push to; add one with `git remote add origin URL`")
	}
	setting := func(key string) string {
		value, _ := git.Run(ctx, s.Dir, "config", "--get", key) // It fails for a key that is not set.
		return value
	}
	choices := []string{setting("branch." + b.name + ".pushRemote"), setting("remote.pushDefault"), setting("branch." + b.name + ".remote"), "origin", remotes[0]}
	b.remote = choices[slices.IndexFunc(choices, func(name string) bool { return slices.Contains(remotes, name) })]

	refs, err := git.ReadRefs(ctx, s.Dir)
	if err != nil {
		return b, err
	}
	defaults := refs.Default()
	b.baseRef = p.BaseBranch(s.Dir)
	if refs[b.baseRef].ID == "" && len(defaults) > 0 {
		b.baseRef = defaults[0]
	}
	if refs[b.baseRef].ID == "" {
		return b, fmt.Errorf("the branch that %s started from is not known; open its pull request with `gh pr create`", s.Name)
	}
	_, b.base = git.SplitBranch(b.baseRef)
	if b.base == b.name || slices.Contains(defaults, git.Heads+b.name) {
		return b, fmt.Errorf("%s is on %s, and a pull request needs a branch of its own; start one with `thole session new`", s.Name, b.name)
	}
	for _, remote := range []string{"upstream", b.remote} {
		if ref := git.Remotes + remote + "/" + b.base; refs[ref].ID != "" {
			b.baseRef = ref
			break
		}
	}
	return b, nil
}

// commit commits the uncommitted work, and returns the secret files that it has left out.
func (p *Pulls) commit(ctx context.Context, g gh, message string) (secrets []string, err error) {
	out, err := git.Run(ctx, g.dir, "status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
	status := git.ParseStatus(out)
	if err := cmp.Or(err, status.CheckNested()); err != nil {
		return nil, err
	}
	if len(status.Unmerged) > 0 {
		return nil, fmt.Errorf("%s has a conflict; resolve it first", text.Line(status.Unmerged[0]))
	}
	withoutSecrets := func(paths []string) (specs []string) {
		for _, path := range paths {
			if p.Secret(filepath.Join(g.dir, path)) {
				secrets = append(secrets, path)
			} else {
				specs = append(specs, ":(literal)"+path)
			}
		}
		return specs
	}
	tracked, untracked := withoutSecrets(status.Tracked), withoutSecrets(status.Untracked)
	work := slices.Concat(tracked, untracked)
	if len(work) == 0 {
		return secrets, nil
	}
	if message == "" {
		return nil, fmt.Errorf("the session has %s; commit that, or give a message for it with -m", text.Count(len(work), "uncommitted file"))
	}
	withPaths := func(paths []string, args ...string) error {
		if len(paths) == 0 {
			return nil
		}
		_, err := g.git(ctx, strings.Join(paths, "\x00"), append(args, "--pathspec-from-file=-", "--pathspec-file-nul")...)
		return err
	}
	if err := withPaths(untracked, "add", "--intent-to-add"); err != nil {
		return nil, err
	}
	// With --only, a secret file stays out even if it is staged.
	if err := withPaths(work, "commit", "--quiet", "--only", "--message="+message); err != nil {
		return nil, errors.Join(err, withPaths(untracked, "reset", "--quiet"))
	}
	return secrets, nil
}
