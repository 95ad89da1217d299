package terminal

import (
	"context"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/store"
)

type row struct {
	Pane
	argv     []byte
	endedAt  int64
	exitCode int
}

func (ps *Panes) insertRow(ctx context.Context, p Pane) (api.PaneID, error) {
	result, err := ps.opts.DB.ExecContext(ctx, `
		INSERT INTO panes (id, session_id, kind, title, label, argv, dir, agent, conversation, marker, door)
		VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		p.ID, p.SessionID, p.Kind, p.Title, p.Label, []byte(strings.Join(p.Argv, "\x00")), p.Dir,
		p.Starter.Agent, p.Starter.Conversation, p.Starter.Marker, p.Starter.Via)
	if err != nil {
		return 0, err
	}
	id, err := result.LastInsertId()
	return api.PaneID(id), err
}

func (ps *Panes) endRow(ctx context.Context, p *pane, code int, at time.Time) error {
	_, err := ps.opts.DB.ExecContext(ctx,
		`UPDATE panes SET ended_at = ?, exit_code = ?, root_pid = ?, root_started = ?, mark = ? WHERE id = ?`,
		at.Unix(), code, p.tree.Root, p.tree.Started, p.tree.Mark, p.id)
	return err
}

func (ps *Panes) deleteRow(ctx context.Context, id api.PaneID) error {
	_, err := ps.opts.DB.ExecContext(ctx, `DELETE FROM panes WHERE id = ?`, id)
	return err
}

func (ps *Panes) loadRows(ctx context.Context) ([]row, error) {
	rows, err := store.All(ctx, ps.opts.DB, func(r *row) []any {
		return []any{&r.ID, &r.SessionID, &r.Session, &r.Kind, &r.Title, &r.Label, &r.argv, &r.Dir,
			&r.Starter.Agent, &r.Starter.Conversation, &r.Starter.Marker, &r.Starter.Via,
			&r.endedAt, &r.exitCode, &r.Tree.Root, &r.Tree.Started, &r.Tree.Mark}
	}, `SELECT p.id, session_id, s.name, p.kind, title, label, argv, p.dir, agent, conversation, marker, door,
			ended_at, exit_code, root_pid, root_started, mark
		FROM panes p JOIN sessions s ON s.id = session_id ORDER BY p.id`)
	for i := range rows {
		rows[i].Argv, rows[i].Size = strings.Split(string(rows[i].argv), "\x00"), defaultSize
	}
	return rows, err
}
