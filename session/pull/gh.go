package pull

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/internal/shellenv"
	"thole/internal/text"
)

const (
	ghTimeout = time.Minute
	// stateFields are what a row needs of `gh pr view --json`.
	stateFields = "number,title,url,state,isDraft,reviewDecision,statusCheckRollup"
)

var errNoGH = errors.New("gh, GitHub's command line, is not on PATH; install it and run `gh auth login`")

// gh runs the user's gh in one session.
type gh struct {
	dir string
	env []string
}

func (p *Pulls) gh(ctx context.Context, caller api.Caller, s api.Session) (gh, error) {
	env, err := p.Env(ctx, caller, s)
	// These would make gh format its output for a terminal, or look at another checkout.
	env = shellenv.Without(slices.Clone(env), "GH_FORCE_TTY", "CLICOLOR_FORCE", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
	return gh{s.Dir, append(env, "GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "NO_COLOR=1")}, err
}

func (g gh) run(ctx context.Context, args ...string) (string, error) {
	program, err := shellenv.LookPath(g.env, "gh")
	if err != nil {
		return "", errNoGH
	}
	ctx, cancel := context.WithTimeout(ctx, ghTimeout)
	defer cancel()
	cmd := proc.Helper(ctx, g.dir, g.env, program, args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		said := text.Shorten(strings.TrimSpace(stderr.String()), 1000)
		return "", fmt.Errorf("gh %s %s: %s (%w)", args[0], args[1], said, cmp.Or(ctx.Err(), err))
	}
	return string(out), nil
}

func (g gh) decode(ctx context.Context, into any, args ...string) error {
	out, err := g.run(ctx, args...)
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(out), into); err != nil {
		return fmt.Errorf("reading the answer of gh %s %s: %w", args[0], args[1], err)
	}
	return nil
}

// view reads the pull request with a number, or with 0 that of the checked-out branch.
func (g gh) view(ctx context.Context, number int, moreFields ...string) (v viewed, err error) {
	args := []string{"pr", "view", "--json", strings.Join(append(moreFields, stateFields), ",")}
	if number > 0 {
		args = append(args, fmt.Sprint(number))
	}
	err = g.decode(ctx, &v, args...)
	return v, err
}

// viewed is the output of `gh pr view --json`.
type viewed struct {
	Number                                  int
	Title, Body, URL, State, ReviewDecision string
	HeadRefName, HeadRefOid, BaseRefName    string
	IsDraft, IsCrossRepository              bool
	StatusCheckRollup                       []check
	Reviews, Comments                       []comment
}

// A check is a check run, which has a name, or a commit status, which has a context.
type check struct {
	Name, WorkflowName, Status, Conclusion, DetailsURL string
	Context, State, TargetURL                          string
	StartedAt                                          string
}

type comment struct {
	Author      struct{ Login string }
	Body        string
	IsMinimized bool
}

func (c check) name() string {
	return strings.TrimPrefix(c.WorkflowName+" / "+cmp.Or(c.Name, c.Context), " / ")
}

func (c check) passed() bool {
	return slices.Contains([]string{"SUCCESS", "NEUTRAL", "SKIPPED"}, cmp.Or(c.Conclusion, c.State))
}

func (c check) failed() bool {
	return !c.passed() && !slices.Contains([]string{"", "PENDING", "EXPECTED", "STALE"}, cmp.Or(c.Conclusion, c.State))
}

// checks returns the latest run of each check. The forge also lists the runs that a later one has replaced.
func (v viewed) checks() []check {
	all := slices.Clone(v.StatusCheckRollup)
	slices.SortStableFunc(all, func(a, b check) int {
		return cmp.Or(cmp.Compare(a.name(), b.name()), cmp.Compare(b.StartedAt, a.StartedAt))
	})
	return slices.CompactFunc(all, func(a, b check) bool { return a.name() == b.name() })
}

func (v viewed) state() api.PullRequest {
	pull := api.PullRequest{
		Number: v.Number, Title: v.Title, URL: v.URL, State: api.PullState(strings.ToLower(v.State)), Review: strings.ToLower(v.ReviewDecision),
	}
	if v.IsDraft && pull.State == api.PullStateOpen {
		pull.State = api.PullStateDraft
	}
	for _, c := range v.checks() {
		switch {
		case c.passed():
			pull.Passed++
		case c.failed():
			pull.Failed++
		default:
			pull.Pending++
		}
	}
	return pull
}

// repository returns where the pull request is, from its address.
func (v viewed) repository() (host, owner, name string, err error) {
	address, err := url.Parse(v.URL)
	if err != nil {
		return "", "", "", err
	}
	owner, rest, _ := strings.Cut(strings.TrimPrefix(address.Path, "/"), "/")
	name, _, _ = strings.Cut(rest, "/")
	return address.Host, owner, name, nil
}
