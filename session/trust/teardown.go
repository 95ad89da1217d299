package trust

import (
	"context"
	"fmt"
	"slices"

	"thole/internal/api"
	"thole/internal/project"
	"thole/internal/text"
)

// GateTeardown returns nil if a close may run the teardown of a session's config. It asks the user if the command has
// changed since trust was given. It also asks if the session's commit is not [Familiar], unless its setup was allowed.
func (s *Store) GateTeardown(ctx context.Context, call api.Call, config project.Config, setupAllowed bool) error {
	p := call.Session.Project
	trust, err := s.Of(ctx, p)
	if err != nil {
		return err
	}
	if !trust.Trusted {
		return fmt.Errorf("the project %s is not trusted", text.Line(p.Name))
	}
	step := teardownStep(config)
	if !slices.Contains(trust.Accepted, step) {
		return s.Confirm(ctx, call, "run a teardown that has changed since the project was trusted", step)
	}
	if setupAllowed {
		return nil
	}
	familiar, err := Familiar(ctx, call.Session.Dir, "HEAD")
	if err != nil || familiar {
		return err
	}
	return s.Confirm(ctx, call, "run the teardown of a commit that neither the default branch nor the main checkout has", step)
}

func teardownStep(config project.Config) string {
	return fmt.Sprintf("teardown %q", config.Worktree.Teardown)
}
