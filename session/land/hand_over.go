package land

import (
	"context"
	"fmt"

	"thole/internal/api"
	"thole/internal/text"
)

// HandOver is [api.SessionLandHandOver].
func (l *Landings) HandOver(ctx context.Context, call api.Call, p api.HandOverParams) (api.Told, error) {
	_, t, err := l.repoAndTarget(ctx, call)
	if err != nil {
		return api.Told{}, err
	}
	name := text.Line(t.name())
	if p.Run == 0 {
		where := ""
		if len(p.Conflicts) > 0 {
			where = fmt.Sprintf(", in the files %q", text.Examples(p.Conflicts))
		}
		return l.opts.Prompt(ctx, call.Session.ID, "Conflict with "+name, fmt.Sprintf("This session conflicts with %s%s. "+
			"Unless git has already stopped in the conflict, call session_sync with stop. "+
			"Then resolve the conflict so that the intent of both sides is kept, and call session_sync again to finish.", name, where))
	}
	failure, err := l.opts.Tasks.FailurePrompt(ctx, call, p.Run)
	if err != nil {
		return api.Told{}, err
	}
	return l.opts.Prompt(ctx, call.Session.ID, "Failed check on top of "+name, fmt.Sprintf("This session did not land, because its check failed on top of %s. "+
		"Call session_sync first, to get the files that were checked, and then fix the failure.\n\n%s", name, failure))
}
