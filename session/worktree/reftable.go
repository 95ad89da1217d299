package worktree

import (
	"context"
	"slices"
	"strings"
)

// A repository in the reftable format keeps its references and their logs in tables, not in files. The rest of the
// package reads those files directly. The functions here have git do the same work on the tables.

// ownTableRefs returns the ids of the worktree's own references, such as CHERRY_PICK_HEAD, by name. It returns
// none if the repository keeps references in files.
func (r repo) ownTableRefs(ctx context.Context) (map[string]string, error) {
	if !r.Reftable() {
		return nil, nil
	}
	out, err := r.run(ctx, "for-each-ref", "--include-root-refs", "--format=%(refname) %(objectname)",
		"[A-Z]*", "refs/worktree", "refs/bisect", "refs/rewritten")
	ids := map[string]string{}
	for line := range strings.Lines(out) {
		name, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		ids[name] = id
	}
	return ids, err
}

// tableLog returns a reference's log, oldest first, as lines of ID, NAME, EMAIL, REF@{DATE} and
// MESSAGE with tabs between them.
func (r repo) tableLog(ctx context.Context, ref string) ([]byte, error) {
	out, err := r.run(ctx, "log", "--walk-reflogs", "--no-show-signature", "--date=raw", "--format=%H%x09%gn%x09%ge%x09%gd%x09%gs", ref, "--")
	lines := strings.Split(out, "\n")
	slices.Reverse(lines)
	return []byte(strings.Join(lines, "\n")), err
}

// replayLog makes a reference by taking it through each entry of a [repo.tableLog], and then to tip.
func (r repo) replayLog(ctx context.Context, ref string, log []byte, tip string) error {
	at := ""
	for line := range strings.SplitSeq(string(log), "\n") {
		entry := strings.SplitN(line, "\t", 5)
		if len(entry) < 5 {
			continue
		}
		args := []string{"update-ref", "--create-reflog"}
		if entry[4] != "" {
			args = append(args, "-m", entry[4])
		}
		_, date, _ := strings.Cut(strings.TrimSuffix(entry[3], "}"), "@{")
		cmd := r.command(ctx, append(args, ref, entry[0], at)...)
		cmd.Env = append(cmd.Env, "GIT_COMMITTER_NAME="+entry[1], "GIT_COMMITTER_EMAIL="+entry[2], "GIT_COMMITTER_DATE=@"+date)
		if cmd.Run() == nil { // An entry that git does not take must not keep the work from coming back.
			at = entry[0]
		}
	}
	if at == tip {
		return nil
	}
	r.config = []string{"core.logAllRefUpdates", "false"} // A log that was empty stays so.
	_, err := r.run(ctx, "update-ref", ref, tip, at)
	return err
}
