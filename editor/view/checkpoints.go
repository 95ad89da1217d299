package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"thole/internal/api"
	"thole/internal/text"
)

// checkpointName says when a checkpoint was taken.
func checkpointName(c api.Checkpoint) string {
	switch c.Kind {
	case api.CheckpointTurnStart:
		return fmt.Sprint("Before turn ", c.Turn)
	case api.CheckpointTurnEnd:
		return fmt.Sprint("After turn ", c.Turn)
	case api.CheckpointBeforeRestore:
		return "Before a restore"
	}
	return "Saved"
}

func (d *dialog) checkpointRow(c api.Checkpoint, name string) api.Row {
	return api.Row{
		Label:       name + when(c.Prompt != "", ": "+c.Prompt),
		Description: join(fmt.Sprint("checkpoint ", c.ID), c.Agent, clock(c.Time, d.w.now()), text.Count(len(c.Files), "file"), when(c.Late, "late")),
	}
}

func newestFirst(a, b api.Checkpoint) int { return cmp.Compare(b.ID, a.ID) }

// checkpoints returns a session's checkpoints, the newest first.
func (d *dialog) checkpoints(s api.Session) []api.Checkpoint {
	all := invoke(d, s.Host, api.CheckpointList, target(s))
	slices.SortFunc(all, newestFirst)
	return all
}

func (d *dialog) reviewThrough(s api.Session, chosen lens) {
	d.w.update(func(state *state) {
		lenses := map[scope]lens{} // Snapshots share the old map.
		maps.Copy(lenses, state.lenses)
		lenses[scope{s.Host, s.ID}] = chosen
		state.lenses = lenses
	})
	d.beginReview(s)
}

// chooseScope has the review show the whole session, what is not reviewed, or one turn.
func chooseScope(d *dialog) {
	s := d.currentSession("Session to review")
	options := []option[lens]{
		{api.Row{Label: "Not reviewed", Description: "what you have not kept"}, lens{api.Unreviewed, "not reviewed"}},
		{api.Row{Label: "Whole session"}, lens{}},
	}
	all, err := call(d.ctx, d.w, s.Host, api.CheckpointList, target(s))
	if err != nil { // The first two options work without checkpoints, so only warn.
		d.warn("The turns cannot be listed: " + err.Error())
	}
	slices.SortFunc(all, newestFirst)
	for _, c := range all {
		if c.Kind == api.CheckpointTurnEnd {
			options = append(options, option[lens]{d.checkpointRow(c, fmt.Sprint("Turn ", c.Turn)), lensOf(c)})
		}
	}
	d.reviewThrough(s, pick(d, picker{topic: "scope", title: "Changes to show"}, options))
}

func lensOf(c api.Checkpoint) lens {
	label := fmt.Sprint("checkpoint ", c.ID)
	if c.Kind == api.CheckpointTurnEnd {
		label = fmt.Sprint("turn ", c.Turn)
	}
	return lens{api.ReviewScope(strconv.Itoa(c.ID)), label}
}

func (d *dialog) checkpoint(s api.Session, title string) api.Checkpoint {
	all := d.checkpoints(s)
	if d.Subject.Checkpoint != 0 {
		return find(all, "that checkpoint is gone", func(c api.Checkpoint) bool { return c.ID == d.Subject.Checkpoint })
	}
	options := optionsFor(all, func(c api.Checkpoint) api.Row { return d.checkpointRow(c, checkpointName(c)) })
	return pick(d, picker{topic: "checkpoint", title: title, empty: nameOf(s) + " has no checkpoints. One is taken at each turn of an agent."}, options)
}

func showCheckpoint(d *dialog) {
	s := d.currentSession("Session")
	d.reviewThrough(s, lensOf(d.checkpoint(s, "Checkpoint to show")))
}

func restoreCheckpoint(d *dialog) {
	s := d.currentSession("Session")
	c := d.checkpoint(s, "Checkpoint to restore")
	d.confirm(api.Question{
		Title:  fmt.Sprintf("Put the files of %s back to checkpoint %d?", nameOf(s), c.ID),
		Detail: lines(d.checkpointRow(c, checkpointName(c)).Label, "A checkpoint is taken first, so you can undo this."), Risky: true,
	}, "Restore")
	restored := invoke(d, s.Host, api.CheckpointRestore, api.CheckpointParams{Target: target(s), ID: c.ID})
	back := subjectOf(s)
	back.Checkpoint = restored.Undo
	offers := []api.Offer{{Label: "Undo", Action: api.ActRestoreCheckpoint, Subject: back}}
	d.notify(api.Notice{Text: restored.Message, Offers: when(restored.Undo != 0, offers)})
}
