// Package share keeps copies of the files that are shared with the user, and asks a window to show each file once.
package share

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"thole/internal/api"
	"thole/internal/events"
	"thole/internal/paths"
	"thole/internal/remove"
	"thole/internal/store"
	"thole/internal/text"
)

const (
	maxNote = 500
	// maxWaiting is the most files that a new window opens automatically, out of those not yet shown.
	maxWaiting = 10
	// showTimeout is how long a call waits for its file to be shown. Agents wait longer than that for a tool.
	showTimeout = 30 * time.Second
)

// Shares keeps the shared files of every session.
type Shares struct {
	DB  *sql.DB
	Bus *events.Bus
	Log *slog.Logger
	// Root has a folder for each session.
	Root string
	// Keep returns how long the copies of a closed session are kept.
	Keep func() time.Duration
	// Secret reports whether one of the paths is a secret file according to the settings.
	Secret func(paths ...string) bool
	// Show puts the file at path on screen. It reports whether a window took it.
	Show func(ctx context.Context, session api.Session, path string, shown api.Shown) (bool, error)
	// Notify shows a desktop notification.
	Notify func(title, body string)
	// Session returns a session that is open.
	Session func(api.SessionID) (api.Session, bool)

	showing sync.WaitGroup
	// storing serialises the changes to the copies, so that none is erased while a new share is reusing it.
	storing sync.Mutex
	// served maps the host of each address that [Shares.Address] has given to its [site].
	served sync.Map
}

var errNoWindow = errors.New("no editor window is open")

// Share is [api.SessionShare].
func (s *Shares) Share(ctx context.Context, call api.Call, p api.ShareParams) (api.Share, error) {
	if p.Path == "" || p.Line < 0 {
		return api.Share{}, api.Errorf(api.CodeUsage, "give the path of a file, and if you give a line, count it from 1")
	}
	p.Path = paths.Abs(call.Session.Dir, p.Path)
	share, err := s.add(ctx, call, p)
	if err != nil {
		return api.Share{}, fmt.Errorf("cannot share %s: %w", text.Line(text.Shorten(p.Path, 1024)), err)
	}
	// Sending a file to another machine may take longer than the call. It stops when the window disconnects.
	settled := make(chan api.Share, 1)
	s.showing.Go(func() { settled <- s.announce(context.WithoutCancel(ctx), call, share) })
	select {
	case share = <-settled:
	case <-time.After(showTimeout):
		share.Message = strings.TrimSpace("It is still on its way to the user's machine, and will show when it is there. " + share.Message)
	case <-ctx.Done():
		return share, ctx.Err()
	}
	return share, nil
}

// announce shows a new share, or sends a desktop notification if no window can. It returns the updated share.
func (s *Shares) announce(ctx context.Context, call api.Call, share api.Share) api.Share {
	if err := s.show(ctx, call.Session, share); err != nil {
		share.Message = strings.TrimSpace(fmt.Sprintf("Not shown yet: %v. It waits for a window that can show it; give the user the path. %s", err, share.Message))
		s.Notify(fmt.Sprintf("%s shared %s in %s", cmp.Or(call.Agent, "You"), filepath.Base(share.Path), call.Session.Name), cmp.Or(share.Note, share.Path))
	} else {
		share.Shown = true
	}
	s.Bus.Publish(api.Event{Type: api.EventShareAdded, Session: share.SessionID, Data: share})
	return share
}

// Close waits for the files that are being shown. Call it only after all windows have disconnected.
func (s *Shares) Close() error {
	s.showing.Wait()
	return nil
}

func (s *Shares) add(ctx context.Context, call api.Call, p api.ShareParams) (api.Share, error) {
	file, info, err := Open(p.Path)
	if err != nil {
		return api.Share{}, err
	}
	defer file.Close()
	share := api.Share{
		SessionID: call.Session.ID, Path: file.Name(), Source: file.Name(), Kind: api.ShareText, Size: info.Size(),
		Line: p.Line, Note: text.Shorten(text.Line(p.Note), maxNote), Agent: call.Agent, Time: time.Now().UTC().Truncate(time.Second),
	}
	s.storing.Lock()
	defer s.storing.Unlock()
	// A secret file is shown where it is, because the rules for secret files would not cover a copy.
	switch {
	case s.Secret(share.Source):
	case s.Secret(p.Path): // Only the symbolic link's name is secret, so whoever shows the file must get that name.
		share.Path, share.Source = p.Path, p.Path
	default:
		share.Kind = KindOf(file, p.Line)
		if err := s.copyLocked(&share, call.Session, file, info); err != nil {
			return api.Share{}, err
		}
	}
	err = s.DB.QueryRowContext(ctx, `INSERT INTO shares (session_id, path, source, kind, size, line, note, agent, shared_at)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
		share.SessionID, share.Path, share.Source, share.Kind, share.Size, share.Line, share.Note, share.Agent, share.Time).Scan(&share.ID)
	if err != nil {
		return share, errors.Join(err, s.discardLocked(context.WithoutCancel(ctx), share))
	}
	return share, s.trimLocked(context.WithoutCancel(ctx), share.SessionID)
}

// copyLocked stores a file with its assets, and fills in the share's Path, Size and Message.
func (s *Shares) copyLocked(share *api.Share, session api.Session, file *os.File, info fs.FileInfo) (err error) {
	source := s.sourceOf(session, file.Name())
	var assets Assets
	if share.Kind == api.ShareHTML || isMarkdown(file.Name()) {
		assets = source.AssetsOf(file, info.Size())
	}
	share.Message = assets.message()
	if len(assets.Names) == 0 {
		share.Path, err = keep(s.folder(session.ID), file, info)
		return err
	}
	page, _ := paths.Relative(source.Root, file.Name())
	folder, size, err := keepTree(s.folder(session.ID), source, append(assets.Names, page))
	share.Path, share.Size = filepath.Join(folder, page), size
	return err
}

// show shows a waiting file. It marks the file first, so that two windows that open at once do not both show it.
func (s *Shares) show(ctx context.Context, session api.Session, share api.Share) error {
	claimed, err := store.Column[int64](ctx, s.DB, `UPDATE shares SET shown = 1 WHERE id = ? AND NOT shown RETURNING id`, share.ID)
	if err != nil || len(claimed) == 0 {
		return err
	}
	share.View, share.Root = s.view(share, session)
	taken, err := s.Show(ctx, session, share.View, share.ToShow())
	if taken {
		return nil
	}
	_, undo := s.DB.ExecContext(context.WithoutCancel(ctx), `UPDATE shares SET shown = 0 WHERE id = ?`, share.ID)
	return errors.Join(cmp.Or(err, errNoWindow), undo)
}

// Run shows the waiting files when a window opens, and cleans up when a session closes, until ctx ends.
func (s *Shares) Run(ctx context.Context) {
	changes, unsubscribe := s.Bus.Subscribe()
	defer func() { unsubscribe() }()
	err := errors.Join(s.sweep(ctx), s.showWaiting(ctx))
	for ctx.Err() == nil {
		if err != nil {
			s.Log.Warn("keeping shared files", "error", err)
			err = nil
		}
		select {
		case <-ctx.Done():
		case e, ok := <-changes:
			switch {
			case !ok:
				changes, unsubscribe = s.Bus.Subscribe()
			case e.Type == api.EventWindowOpened:
				err = s.showWaiting(ctx)
			case e.Type == api.EventSessionClosed:
				err = s.sweep(ctx)
			}
		}
	}
}

// showWaiting shows the last maxWaiting files that no window has shown yet, in the order in which they were shared.
func (s *Shares) showWaiting(ctx context.Context) error {
	waiting, err := s.stored(ctx, `WHERE id IN (SELECT shares.id FROM shares JOIN sessions ON sessions.id = session_id
		WHERE NOT shown AND closed_at IS NULL ORDER BY shares.id DESC LIMIT ?)`, maxWaiting)
	for _, share := range waiting {
		if session, ok := s.Session(share.SessionID); ok {
			if failed := s.show(ctx, session, share); !errors.Is(failed, errNoWindow) {
				err = errors.Join(err, failed)
			}
		}
	}
	return err
}

// List is [api.ShareList].
func (s *Shares) List(ctx context.Context, call api.Call, _ api.Target) ([]api.Share, error) {
	shares, err := s.stored(ctx, `WHERE session_id = ?`, call.Session.ID)
	// A report that was shared many times is compared with its originals once.
	first := map[[3]string]api.Share{}
	for i, share := range shares {
		key := [3]string{share.Path, share.Source, string(share.Kind)}
		known, ok := first[key]
		if !ok {
			known.View, known.Root = s.view(share, call.Session)
			first[key] = known
		}
		shares[i].View, shares[i].Root = known.View, known.Root
	}
	return shares, err
}

func (s *Shares) stored(ctx context.Context, where string, args ...any) ([]api.Share, error) {
	return store.All(ctx, s.DB, func(v *api.Share) []any {
		return []any{&v.ID, &v.SessionID, &v.Path, &v.Source, &v.Kind, &v.Size, &v.Line, &v.Note, &v.Agent, &v.Time, &v.Shown}
	}, `SELECT id, session_id, path, source, kind, size, line, note, agent, shared_at, shown FROM shares `+where+` ORDER BY id`, args...)
}

// Dir returns a private folder for files that belong to a session, such as its browser's downloads.
func (s *Shares) Dir(id api.SessionID) (string, error) {
	dir := filepath.Join(s.folder(id), "files")
	return dir, os.MkdirAll(dir, 0o700)
}

func (s *Shares) folder(id api.SessionID) string {
	return filepath.Join(s.Root, strconv.FormatInt(int64(id), 10))
}

// sweep erases the [Shares.Dir] of each closed session. It erases the session's copies only after the time that
// Keep gives, because a last report is often shared just before the close and read after it.
func (s *Shares) sweep(ctx context.Context) error {
	folders, _ := os.ReadDir(s.Root) // There is none until something is shared.
	var errs []error
	for _, folder := range folders {
		closed, err := store.Column[int64](ctx, s.DB, `SELECT closed_at FROM sessions WHERE id = ? AND closed_at IS NOT NULL`, folder.Name())
		switch path := filepath.Join(s.Root, folder.Name()); {
		case len(closed) == 0:
			errs = append(errs, err)
		case time.Since(time.Unix(closed[0], 0)) < s.Keep():
			errs = append(errs, remove.All(filepath.Join(path, "files")))
		default:
			errs = append(errs, s.erase(ctx, folder.Name()))
		}
	}
	return errors.Join(errs...)
}
