package terminal

import (
	"cmp"
	"context"
	"slices"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/terminal/keeper"
)

// recordUnknownPanes adds a row for each running pane that the keeper holds but the store lacks, which
// happens after a damaged store is replaced. Releasing those panes would end their programs.
func (ps *Panes) recordUnknownPanes(ctx context.Context, rows []row, held map[api.PaneID]keeper.Held) ([]row, error) {
	for id, process := range held {
		argv, dir := proc.Command(process.Tree.Root), proc.Dir(process.Tree.Root)
		if len(argv) == 0 || slices.ContainsFunc(rows, func(r row) bool { return r.ID == id }) {
			continue
		}
		session, err := ps.opts.SessionAt(ctx, cmp.Or(dir, "/"))
		if err != nil { // Its directory is gone.
			if session, err = ps.opts.SessionAt(ctx, "/"); err != nil {
				return nil, err
			}
		}
		unknown := Pane{Argv: argv, Dir: session.Dir,
			Pane: api.Pane{ID: id, SessionID: session.ID, Session: session.Name, Kind: api.PaneShell, Size: defaultSize}}
		if _, err := ps.insertRow(ctx, unknown); err != nil {
			return nil, err
		}
		rows = append(rows, row{Pane: unknown})
	}
	return rows, nil
}

// Republish gives the keepers new sockets, after the runtime folder has been removed.
func (ps *Panes) Republish() error { return ps.keepers.Republish() }
