package language

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"go.lsp.dev/protocol"
	"golang.org/x/sync/errgroup"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/wake"
)

const (
	// quietTime is how long a server that gives no better sign must be silent to count as finished.
	quietTime = 300 * time.Millisecond
	// maxPulls is how many requests for diagnostics a server gets at once.
	maxPulls = 8
)

// An omission is the error of a server that has finished, but has left something out. Asking again would not help.
type omission struct{ error }

var (
	errGarbled  = errors.New("its answer is not a list of diagnostics")
	errIndirect = omission{fmt.Errorf("some files that depend on this one only through others, because such files are added only up to a total of %d. "+
		"Run the project's own check to cover them", maxIndirect)}
)

// A Diagnostic is a problem in a file. Line counts from 0, and Severity is LSP's number.
type Diagnostic struct {
	Line, Severity  int
	Message, Source string
}

// A Checked is what the servers say about some files. All paths are real.
type Checked struct {
	// Files has the diagnostics of each file that a server has finished with. A clean file has none.
	Files map[string][]Diagnostic
	// Unchecked lists the files that have no working server, and Pending those whose server has not finished.
	Unchecked, Pending []string
	// Incomplete says that a server has failed or has not finished.
	Incomplete bool
	// Reasons explain what is missing.
	Reasons []error
}

// A Request says what to check.
type Request struct {
	// Paths are real, and need not exist. The files that depend on them are checked too. With no paths, the whole session is.
	Paths []string
	// Background is for a check that no agent has asked for. It asks the user nothing, and starts servers only for Paths.
	Background bool
	// Wait is how long the servers may take.
	Wait time.Duration
}

// Check returns the diagnostics of the files as they are on disk.
func (ss *Servers) Check(ctx context.Context, call api.Call, r Request) Checked {
	all := Checked{Files: map[string][]Diagnostic{}}
	var targets []target
	switch {
	case len(r.Paths) > 0:
		targets, all.Unchecked = ss.targets(call.Session, r.Paths)
	case r.Background:
		targets = ss.running(call.Session)
	default:
		targets = ss.whole(call.Session)
	}
	if len(all.Unchecked) > 0 || len(targets) == 0 {
		all.Reasons = append(all.Reasons, ErrNoServer)
	}
	if len(targets) == 0 {
		return all
	}
	if err := ss.admit(ctx, call, !r.Background); err != nil {
		return Checked{Unchecked: r.Paths, Reasons: []error{err}, Incomplete: ctx.Err() != nil}
	}
	ctx, cancel := context.WithTimeout(ctx, r.Wait)
	defer cancel()
	var mu sync.Mutex
	var checking sync.WaitGroup
	for _, t := range targets {
		checking.Go(func() {
			var found map[string][]Diagnostic
			var leftOut omission
			err := ss.use(ctx, call.Session, t, func(srv *server) (err error) {
				found, err = srv.check(ctx, t.paths, !r.Background)
				srv.maskDiagnostics(found)
				if errors.As(err, &leftOut) {
					return nil
				}
				return err
			})
			mu.Lock()
			defer mu.Unlock()
			maps.Copy(all.Files, found)
			left := slices.DeleteFunc(t.paths, func(path string) bool {
				_, done := found[path]
				return done || !files.Exists(path)
			})
			if errors.Is(err, ErrBusy) {
				all.Pending = append(all.Pending, left...)
			} else {
				all.Unchecked = append(all.Unchecked, left...)
			}
			if leftOut.error != nil {
				all.Reasons = append(all.Reasons, leftOut)
			}
			if err != nil {
				all.Reasons, all.Incomplete = append(all.Reasons, err), all.Incomplete || !errors.Is(err, errMissing)
			}
		})
	}
	checking.Wait()
	return all
}

// check returns the diagnostics of the files that the server has finished with, even if it also returns an error. If no
// files are named, it checks the open files, or all files if everything is set.
func (srv *server) check(ctx context.Context, named []string, everything bool) (map[string][]Diagnostic, error) {
	if srv.language.style != perFile {
		return srv.checkProject(ctx, named)
	}
	var subjects []string
	var generation int
	var tooMany error
	err := srv.synced(ctx, named, func(now int) {
		generation = now
		switch {
		case len(named) > 0:
			var cut bool
			subjects, cut = srv.tree.withImporters(srv.root, named)
			if cut {
				tooMany = errIndirect
			}
		case everything:
			subjects = srv.tree.sources(srv.root)
		default:
			subjects = slices.Sorted(maps.Keys(srv.open))
		}
		if len(srv.tree.folders) >= maxFolders {
			tooMany = fmt.Errorf("only %d folders are followed, and the rest were left out", maxFolders)
		}
		if len(subjects) > maxOpen {
			subjects, tooMany = subjects[:maxOpen], fmt.Errorf("it is asked about at most %d files at once, and the rest were left out", maxOpen)
		}
		srv.openAll(subjects, generation)
		subjects = slices.DeleteFunc(subjects, func(path string) bool { return srv.open[path] == nil })
	})
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	found := map[string][]Diagnostic{}
	var group errgroup.Group
	group.SetLimit(maxPulls)
	for _, path := range subjects {
		group.Go(func() error {
			diagnostics, err := srv.checkFile(ctx, path, generation)
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				found[path] = diagnostics
			}
			return err
		})
	}
	err = group.Wait()
	return found, cmp.Or(err, tooMany)
}

func (srv *server) checkFile(ctx context.Context, path string, generation int) ([]Diagnostic, error) {
	srv.mu.Lock()
	last, known := srv.pulled[path]
	pulls := srv.pulls
	srv.mu.Unlock()
	switch {
	case known:
		return last.diagnostics, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case !pulls:
		return srv.awaitPublished(ctx, path, generation)
	}
	var answer struct {
		Kind  string
		Items []wireDiagnostic
	}
	if err := srv.ask(ctx, protocol.MethodTextDocumentDiagnostic, object{"textDocument": identify(path)}, &answer); err != nil {
		return nil, err
	}
	if answer.Kind != "full" {
		return nil, errGarbled
	}
	found := diagnosticsOf(answer.Items)
	srv.update(func() {
		if srv.generation == generation {
			srv.pulled[path] = report{diagnostics: found}
		}
	})
	return found, nil
}

// awaitPublished waits for the server to publish the diagnostics of a file's present text.
func (srv *server) awaitPublished(ctx context.Context, path string, generation int) ([]Diagnostic, error) {
	var sent document
	err := srv.synced(ctx, nil, func(now int) {
		if doc := srv.open[path]; doc != nil && doc.generation < now {
			srv.sendText(path, now) // What it imports may have changed.
		}
		if doc := srv.open[path]; doc != nil {
			sent = *doc
		}
	})
	if err != nil {
		return nil, err
	}
	var last report
	var pulls bool
	err = srv.await(ctx, func() bool {
		var known bool
		last, known = srv.published[path]
		pulls = srv.pulls // A server may offer that only after its start.
		return pulls || known && (last.version >= max(sent.version, 1) || last.version == 0 && last.generation >= sent.generation)
	})
	switch {
	case err != nil:
		return nil, err
	case pulls:
		return srv.checkFile(ctx, path, generation)
	case last.version == 0:
		err = srv.awaitQuiet(ctx)
	}
	srv.mu.Lock()
	defer srv.mu.Unlock()
	if srv.published[path].garbled {
		return nil, errGarbled
	}
	return srv.published[path].diagnostics, err
}

// checkProject is check for a server that checks all of its files by itself.
func (srv *server) checkProject(ctx context.Context, named []string) (map[string][]Diagnostic, error) {
	found := map[string][]Diagnostic{}
	err := srv.synced(ctx, named, func(generation int) {
		srv.openAll(named, generation)
		for _, path := range named {
			if srv.open[path] != nil {
				found[path] = nil
			}
		}
	})
	if err != nil {
		return nil, err
	}
	// The server handles messages in order. So once it has answered a request, it has also reported the work that the
	// changes cause. An empty search is the cheapest request.
	if err := srv.ask(ctx, protocol.MethodWorkspaceSymbol, object{"query": ""}, nil); err != nil {
		return nil, err
	}
	if srv.language.style == goesQuiet {
		err = srv.awaitQuiet(ctx)
	} else {
		err = srv.await(ctx, func() bool { return len(srv.working) == 0 })
	}
	if err != nil {
		return nil, err
	}
	outside, err := srv.outsideBuild(ctx, slices.Collect(maps.Keys(found)))
	if err != nil {
		return nil, err
	}
	srv.mu.Lock()
	defer srv.mu.Unlock()
	switch {
	case srv.health == "error":
		err = errors.New(srv.healthReason)
	case srv.overflowed:
		err = fmt.Errorf("it reported on more than %d files, and the rest were left out", maxReports)
	}
	if err != nil {
		clear(found) // Its silence about a file proves nothing.
	}
	for path, r := range srv.published {
		found[path] = r.diagnostics
		if r.garbled {
			delete(found, path)
			err = errGarbled
		}
	}
	for _, path := range outside {
		if len(found[path]) == 0 {
			delete(found, path)
		}
	}
	switch {
	case err != nil:
	case len(outside) > 0:
		err = omission{errors.New("a file that the build leaves out, such as one in testdata or one that no crate includes")}
	case srv.health == "warning":
		err = omission{fmt.Errorf("perhaps a part of the project, because the %s language server warns: %s", srv.name, srv.healthReason)}
	}
	return found, err
}

// skippedByGo matches a path through a folder that the go command ignores.
var skippedByGo = regexp.MustCompile(`/(?:testdata|[._][^/]*)/`)

// outsideBuild returns the files that are no part of the build. gopls and rust-analyzer say nothing about those.
func (srv *server) outsideBuild(ctx context.Context, paths []string) (outside []string, err error) {
	if srv.name == "go" {
		return slices.DeleteFunc(paths, func(path string) bool { return !skippedByGo.MatchString(strings.TrimPrefix(path, srv.root)) }), nil
	}
	if !files.Exists(srv.root, "Cargo.toml") {
		return nil, nil
	}
	for _, path := range paths {
		var manifest any
		if err := srv.ask(ctx, "experimental/openCargoToml", object{"textDocument": identify(path)}, &manifest); err != nil {
			return nil, err
		}
		if manifest == nil {
			outside = append(outside, path)
		}
	}
	return outside, nil
}

// awaitQuiet waits until the server has had no work, and has said nothing, for quietTime.
func (srv *server) awaitQuiet(ctx context.Context) error {
	for {
		var left time.Duration
		err := srv.await(ctx, func() bool {
			left = quietTime - time.Since(srv.active)
			return len(srv.working) == 0
		})
		if err != nil || left <= 0 {
			return err
		}
		if !wake.Sleep(ctx, left) {
			return ctx.Err()
		}
	}
}
