package pull

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"thole/internal/api"
	"thole/internal/git"
	"thole/internal/text"
)

// Start is [api.PullStart]. The session is made like any other, so an unfamiliar commit runs no hook, and its
// setup runs only if the user agrees.
func (p *Pulls) Start(ctx context.Context, call api.Call, params api.PullStartParams) (api.NewSession, error) {
	g, err := p.gh(ctx, call.Caller, call.Session)
	if err != nil {
		return api.NewSession{}, err
	}
	if params.PR != 0 {
		return p.startFromPull(ctx, call, g, params.PR, params.NewSessionParams)
	}
	var issue struct {
		Title, Body string
		Comments    []comment
	}
	if err := g.decode(ctx, &issue, "issue", "view", fmt.Sprint(params.Issue), "--json", "title,body,comments"); err != nil {
		return api.NewSession{}, err
	}
	if params.Agent != "" {
		params.Prompt = cmp.Or(params.Prompt, fmt.Sprintf("Work on issue #%d.", params.Issue)) +
			quote("The issue and its comments", issue.Title+"\n\n"+issue.Body+"\n\n"+formatComments(issue.Comments))
	}
	made, err := p.newSession(ctx, call, params.NewSessionParams)
	if err != nil {
		return made, err
	}
	made.Notes = append(made.Notes, fmt.Sprintf("It is for issue #%d: %s", params.Issue, text.Line(issue.Title)))
	return withNote(made, p.store(made.Session, record{Issue: params.Issue})), nil
}

// newSession checks the parameters again, since they now have text from the forge.
func (p *Pulls) newSession(ctx context.Context, call api.Call, params api.NewSessionParams) (api.NewSession, error) {
	if err := params.Validate(); err != nil {
		return api.NewSession{}, err
	}
	return p.NewSession(ctx, call, params)
}

// withNote adds a failure to the notes, because the session stays once it is made.
func withNote(made api.NewSession, err error) api.NewSession {
	if err != nil {
		made.Notes = append(made.Notes, "Its origin was not recorded: "+err.Error())
	}
	return made
}

func (p *Pulls) startFromPull(ctx context.Context, call api.Call, g gh, number int, params api.NewSessionParams) (made api.NewSession, err error) {
	v, err := g.view(ctx, number, "body", "headRefName", "headRefOid", "baseRefName", "isCrossRepository")
	if err != nil {
		return made, err
	}
	fetching := git.WithTrust(ctx, true) // The user typed it, so their remotes and helpers apply.
	remote, err := remoteOf(fetching, g.dir, v)
	if err != nil {
		return made, err
	}
	tracking := func(name string) string { return git.Remotes + remote + "/" + name }
	// The author of a fork chooses its branch's name, which may be main. So that name is never used here.
	head := fmt.Sprintf("refs/pull/%d/head", number)
	params.From = v.HeadRefOid
	if !v.IsCrossRepository && v.state().Active() {
		head = "+" + git.Heads + v.HeadRefName + ":" + tracking(v.HeadRefName)
		params.From, params.Branch = "", v.HeadRefName
	}
	if _, err := g.git(fetching, "", "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--", remote, head); err != nil {
		return made, err
	}
	if params.Agent != "" && params.Prompt != "" {
		params.Prompt += quote(fmt.Sprintf("The title and the description of pull request #%d", number), v.Title+"\n\n"+v.Body)
	}
	made, err = p.newSession(ctx, call, params)
	if err != nil {
		return made, err
	}
	if made.Base.Commit != v.HeadRefOid {
		made.Notes = append(made.Notes, fmt.Sprintf("Your branch %s differs from that of #%d; `git pull` there gets the latest commits.", made.Branch, number))
	}
	target := git.Heads + v.BaseRefName
	if _, err := git.Run(ctx, g.dir, "show-ref", "--verify", "--quiet", target); err != nil {
		target = tracking(v.BaseRefName)
	}
	made = withNote(made, p.SetBaseBranch(made.Dir, target))
	return withNote(made, p.store(made.Session, record{Branch: made.Branch, Pull: new(v.state()), Fork: v.IsCrossRepository})), nil
}

// remoteOf returns the remote for the repository that a pull request is in.
func remoteOf(ctx context.Context, dir string, v viewed) (string, error) {
	_, owner, name, err := v.repository()
	if err != nil {
		return "", err
	}
	listed, err := git.Run(ctx, dir, "remote", "--verbose")
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(listed) {
		remote, rest, _ := strings.Cut(line, "\t")
		address, _, _ := strings.Cut(strings.ToLower(rest), " ")
		address = strings.TrimSuffix(strings.TrimSuffix(strings.ReplaceAll(address, ":", "/"), "/"), ".git")
		if strings.HasSuffix(address, strings.ToLower("/"+owner+"/"+name)) {
			return remote, nil
		}
	}
	return "", fmt.Errorf("no remote is for %s/%s, where #%d is; add one with `git remote add`", owner, name, v.Number)
}
