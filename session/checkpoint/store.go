// Package checkpoint records a session's files at the start and end of each turn, and puts them back.
//
// Each session has a folder outside its repository, with an index, git objects and the list of checkpoints. The
// folder has its own copy of every recorded object, so nothing that git does to the repository can harm it.
package checkpoint

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/locks"
)

// ErrNoRepository is the error for a session that is not a git checkout.
var ErrNoRepository = errors.New("checkpoints need a git checkout, and this session's folder is not one")

// noFetch keeps a partial clone from asking its remote for an object.
const noFetch = "GIT_NO_LAZY_FETCH=1"

// onlyTheUser is the mode that git gives the private index and objects, whatever the umask is.
const onlyTheUser = "0600"

// Options are what a [Store] needs of the daemon.
type Options struct {
	// Root gets a folder for each session, named by its id.
	Root    string
	Secret  func(paths ...string) bool
	Mask    func(s api.Session, text string) string
	Publish func(api.Event)
	Log     *slog.Logger
	// Go runs work in the background, with a context that ends when the daemon stops.
	Go func(func(context.Context))
	// Refuse returns why the files at these paths in the session must not be rewritten now, or nil.
	Refuse func(ctx context.Context, call api.Call, paths []string) error
	// Restored hears of each restore: the paths that were asked for, and the files that changed.
	Restored func(session api.SessionID, checkpoint string, paths, changed []string)
}

// A Store holds the checkpoints of all sessions. A session costs nothing until it is asked about.
type Store struct {
	Options
	// locks lets one operation at a time use a session's folder.
	locks locks.Set[api.SessionID]
}

// New returns a Store.
func New(opts Options) *Store { return &Store{Options: opts} }

// A folder is one session's part of the store, while an operation has it to itself.
type folder struct {
	git.Checkout
	dir    string
	secret func(paths ...string) bool
	// rereadRules makes a snapshot apply the ignore rules afresh. It otherwise misses a change to the user's global ones.
	rereadRules bool
}

func (st *Store) dir(id api.SessionID) string { return filepath.Join(st.Root, fmt.Sprint(id)) }

func (st *Store) folder(s api.Session) (*folder, error) {
	checkout, ok := git.At(s.Dir)
	f := &folder{Checkout: checkout, dir: st.dir(s.ID), secret: st.Secret}
	if !ok || checkout.Bare() {
		return f, ErrNoRepository
	}
	return f, os.MkdirAll(f.path("objects", "pack"), 0o700)
}

// with runs an operation once those before it on the same session have ended.
func (st *Store) with(ctx context.Context, s api.Session, operation func(*folder) error) error {
	unlock, err := st.locks.Lock(ctx, s.ID)
	if err != nil {
		return err
	}
	defer unlock()
	f, err := st.folder(s)
	if err == nil {
		err = f.removeDrafts()
	}
	if err != nil {
		return err
	}
	return operation(f)
}

func (f *folder) path(parts ...string) string { return filepath.Join(f.dir, filepath.Join(parts...)) }

// Tree returns the id of a git tree with the session's files as they are now: what `git add -A` would stage, less
// untracked secret files and changes to very large ones. The tree may be pruned once recentTrees newer ones exist.
func (st *Store) Tree(ctx context.Context, s api.Session) (tree string, err error) {
	err = st.with(ctx, s, func(f *folder) error {
		now, err := f.snapshot(ctx)
		tree = now.Tree
		st.pruneIfDue(f, s, notACheckpoint)
		return err
	})
	return tree, err
}

// Git runs git in the session, with the session's private objects beside the repository's, and with no index. It
// returns what git printed, without the last newline.
func (st *Store) Git(ctx context.Context, s api.Session, args ...string) (string, error) {
	return git.Output(st.Command(ctx, s, args...))
}

// Command prepares the command that [Store.Git] runs.
func (st *Store) Command(ctx context.Context, s api.Session, args ...string) *exec.Cmd {
	f, err := st.folder(s)
	if err != nil {
		return &exec.Cmd{Err: err, Path: "git"}
	}
	return f.joined(ctx, args...)
}

// Objects returns the folder of a session's private objects.
func (st *Store) Objects(id api.SessionID) string { return filepath.Join(st.dir(id), "objects") }

// joined prepares a git that reads both the private objects and the repository's, and writes only private ones.
func (f *folder) joined(ctx context.Context, args ...string) *exec.Cmd {
	cmd := f.Command(ctx, args...)
	cmd.Env = append(cmd.Env, git.ObjectEnv(f.path("objects"), filepath.Join(f.CommonDir, "objects"))...)
	cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+f.path("no-index"))
	git.Configure(cmd, "core.hooksPath", os.DevNull, "core.splitIndex", "false", "core.sharedRepository", onlyTheUser)
	return cmd
}

// private runs git with the private index and only the private objects. Git then stores a copy even of an object
// that the repository has, and might prune.
func (f *folder) private(ctx context.Context, input string, args ...string) (string, error) {
	return git.Feed(f.privateCommand(ctx, args...), input)
}

func (f *folder) privateCommand(ctx context.Context, args ...string) *exec.Cmd {
	cmd := f.Command(ctx, args...)
	cmd.Env = append(cmd.Env, "GIT_OBJECT_DIRECTORY="+f.path("objects"), "GIT_INDEX_FILE="+f.path("index"),
		"GIT_LITERAL_PATHSPECS=1", "GIT_NO_REPLACE_OBJECTS=1", noFetch)
	git.Configure(cmd, "core.hooksPath", os.DevNull, "core.splitIndex", "false", "core.sparseCheckout", "false", "index.sparse", "false",
		"core.ignoreStat", "false", "core.untrackedCache", "false", "core.safecrlf", "false", "core.trustctime", "true",
		"core.checkStat", "default", "core.looseCompression", "1", "index.skipHash", "true", "core.sharedRepository", onlyTheUser)
	return cmd
}

// pack copies objects into a private pack, and returns the names of the packs that it wrote.
func (f *folder) pack(ctx context.Context, input string, options ...string) (string, error) {
	args := append([]string{"pack-objects", "--quiet", "--non-empty", "--window=0", "--missing=allow-any", "--delta-base-offset"}, options...)
	return git.Feed(f.joined(ctx, append(args, f.path("objects", "pack", "pack"))...), input)
}

// load reads a value that [save] wrote, if there is one. The format is gob, because JSON would change a file name
// that is not UTF-8.
func load(path string, value any) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(value)
	}
	if err != nil {
		return fmt.Errorf("reading %q: %w", path, err)
	}
	return nil
}

func save(path string, value any) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(value); err != nil {
		return err
	}
	return files.Replace(path, data.Bytes(), 0o600)
}
