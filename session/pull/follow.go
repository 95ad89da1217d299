package pull

import (
	"context"
	"fmt"
	"time"

	"thole/internal/api"
	"thole/internal/git"
)

const (
	firstPause = 10 * time.Second
	// runningPause is the longest pause while checks run, and longestPause the longest at other times.
	runningPause = time.Minute
	longestPause = 5 * time.Minute
)

// Status is [api.PullStatus].
func (p *Pulls) Status(ctx context.Context, call api.Call, _ api.Target) (api.PullRequest, error) {
	g, err := p.gh(ctx, call.Caller, call.Session)
	if err != nil {
		return api.PullRequest{}, err
	}
	v, err := p.refresh(ctx, g, call.Session)
	return v.state(), err
}

// refresh asks the forge about a session's pull request, and remembers the answer.
func (p *Pulls) refresh(ctx context.Context, g gh, s api.Session, moreFields ...string) (viewed, error) {
	number := 0
	if known := p.Of(s); known != nil {
		number = known.Number
	}
	v, err := g.view(ctx, number, moreFields...)
	if err != nil {
		return v, err
	}
	// A finished pull request that only shares the branch's name may be that of an earlier session.
	if number == 0 && !v.state().Active() {
		return v, fmt.Errorf("%s has no open pull request; `thole session land --pr` opens one", s.Name)
	}
	return v, p.remember(s, v.state())
}

// Follow polls the pull request of the session in dir until stop is called. Call it only while a view shows the session.
func (p *Pulls) Follow(dir string) (stop func()) {
	ctx, stop := context.WithCancel(p.ctx)
	p.workers.Go(func() {
		var pause time.Duration
		for ctx.Err() == nil {
			before := p.pullIn(dir)
			p.poll(ctx, dir)
			after := p.pullIn(dir)
			pause = nextPause(pause, before != after, after)
			if p.wait(ctx, dir, after, pause) {
				// A command has just asked the forge, so the next poll waits for the first pause.
				pause = firstPause
				p.wait(ctx, dir, p.pullIn(dir), pause)
			}
		}
	})
	return stop
}

// pullIn returns the pull request of the session in dir. The pointer stays the same for as long as the state does.
func (p *Pulls) pullIn(dir string) *api.PullRequest {
	s, open := p.Session(dir)
	if !open {
		return nil
	}
	return p.Of(s)
}

// wait pauses, and reports whether the pause was cut short because the pull request is no longer as it was.
func (p *Pulls) wait(ctx context.Context, dir string, was *api.PullRequest, pause time.Duration) bool {
	over := time.After(pause)
	for {
		changed := p.changed.Next()
		if p.pullIn(dir) != was {
			return true
		}
		select {
		case <-changed:
		case <-over:
			return false
		case <-ctx.Done():
			return false
		}
	}
}

// nextPause doubles the pause for as long as nothing changes or the forge fails.
func nextPause(last time.Duration, changed bool, pull *api.PullRequest) time.Duration {
	answered := pull != nil && pull.Error == ""
	switch {
	case last == 0 || changed && answered:
		return firstPause
	case answered && pull.Pending > 0:
		return min(2*last, runningPause)
	}
	return min(2*last, longestPause)
}

func (p *Pulls) poll(ctx context.Context, dir string) {
	s, open := p.Session(dir)
	if !open || s.Branch == "" {
		return
	}
	known := p.Of(s)
	if known != nil && known.State == api.PullStateMerged || known == nil && s.Kind != api.KindWorktree {
		return
	}
	if p.polls.Acquire(ctx, 1) != nil {
		return
	}
	defer p.polls.Release(1)
	if known == nil && !p.mayHaveOne(ctx, s) {
		return
	}
	g, err := p.gh(ctx, api.Caller{}, s)
	if err == nil {
		_, err = p.refresh(ctx, g, s)
	}
	if err != nil && known != nil && ctx.Err() == nil {
		stale := *known
		stale.Error = err.Error()
		_ = p.remember(s, stale) // The row has it even if the record cannot be written.
	}
}

// mayHaveOne reports whether to look for a pull request that was opened outside Thole: the project is trusted, and the
// branch has been pushed.
func (p *Pulls) mayHaveOne(ctx context.Context, s api.Session) bool {
	if !p.Trusted(ctx, s.Project.Dir) {
		return false
	}
	pushed, err := git.Run(ctx, s.Dir, "for-each-ref", "--count=1", "refs/remotes/*/"+s.Branch)
	return err == nil && pushed != ""
}
