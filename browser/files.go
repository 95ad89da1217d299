package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-rod/rod/lib/proto"

	"thole/browser/chromium"
	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/paths"
	"thole/internal/text"
)

func (t *tab) dir() string { return read(t.profile.b, func() string { return t.profile.dir }) }

// allowedFile returns the real path of a file or folder that is inside dir and is not secret.
func (b *Browser) allowedFile(dir, name string) (string, error) {
	if !filepath.IsAbs(name) {
		name = dir + "/" + name
	}
	resolved, err := files.RealPath(name)
	if err != nil && paths.Within(dir, name) {
		return "", fmt.Errorf("%s does not exist; check the path", name)
	}
	if err != nil || !paths.Within(dir, resolved) {
		return "", fmt.Errorf("%s is outside the session's directory, and the browser reads only files in %s", name, dir)
	}
	if b.opts.Secret(name, resolved) {
		return "", fmt.Errorf("%s is a secret file, which the browser never reads", name)
	}
	if info, err := os.Stat(resolved); err != nil || !info.Mode().IsRegular() && !info.IsDir() {
		return "", fmt.Errorf("%s is not a regular file", name)
	}
	return resolved, nil
}

// checkFileURL applies allowedFile to a file: URL.
func (b *Browser) checkFileURL(dir, address string) error {
	u, err := url.Parse(address)
	if err != nil || u.Host != "" && u.Host != "localhost" || !filepath.IsAbs(u.Path) {
		return fmt.Errorf("write a file's address as file://%s/NAME", dir)
	}
	_, err = b.allowedFile(dir, u.Path)
	return err
}

// guardFile allows or blocks a file that Chromium is about to read for a page, whether through a link,
// a frame, a script, an image or a redirect.
func (b *Browser) guardFile(ctx context.Context, process *chromium.Process, e *proto.FetchRequestPaused) {
	var dir string
	// The request can arrive before the event that announces its frame.
	known := b.await(ctx, 2*time.Second, func() bool {
		t := b.findTabLocked(e.FrameID)
		if t != nil {
			dir = t.profile.dir
		}
		return t != nil
	})
	if known && b.checkFileURL(dir, e.Request.URL) == nil {
		process.Post("", proto.FetchContinueRequest{RequestID: e.RequestID})
	} else {
		process.Post("", proto.FetchFailRequest{RequestID: e.RequestID, ErrorReason: proto.NetworkErrorReasonBlockedByClient})
	}
}

// A chooser is a page's request for files.
type chooser struct {
	session proto.TargetSessionID
	*proto.PageFileChooserOpened
}

// Upload gives files to a file input, or to the chooser that a click on the element opens.
func (b *Browser) Upload(ctx context.Context, call api.Call, p api.UploadParams) (api.Content, error) {
	if len(p.Paths) == 0 {
		return api.Content{}, api.Errorf(api.CodeUsage, "give at least one file in paths")
	}
	var files []string
	for _, name := range p.Paths {
		file, err := b.allowedFile(call.Session.Dir, name)
		if err != nil {
			return api.Content{}, err
		}
		// A folder could hold secret files.
		if info, err := os.Stat(file); err != nil || info.IsDir() {
			return api.Content{}, fmt.Errorf("%s is a folder; name its files", name)
		}
		files = append(files, file)
	}
	return b.act(ctx, call, func(t *turn) error {
		c, err := t.openChooser(p.Ref)
		if err != nil {
			return err
		}
		if len(files) > 1 && c.Mode != proto.PageFileChooserOpenedModeSelectMultiple {
			return errors.New("the page takes only one file here")
		}
		return proto.DOMSetFileInputFiles{Files: files, BackendNodeID: c.BackendNodeID}.Call(t.process.On(t.ctx, c.session))
	})
}

func (t *turn) openChooser(ref string) (*chooser, error) {
	el, at, err := t.aim(ref, "left")
	if err != nil {
		return nil, err
	}
	t.b.locked(func() { t.chooser, t.user.chosen = nil, true })
	defer t.process.Post(el.session, proto.PageSetInterceptFileChooserDialog{Enabled: !t.process.Visible})
	if err := (proto.PageSetInterceptFileChooserDialog{Enabled: true}).Call(el.client(t.ctx)); err != nil {
		return nil, err
	}
	if err := t.click(at, "left", 1); err != nil {
		return nil, err
	}
	if !t.b.await(t.ctx, requestLimit, func() bool { return t.chooser != nil }) {
		return nil, fmt.Errorf("a click on e%d asked for no file; use the ref of the file input or of its button", el.ref)
	}
	return read(t.b, func() *chooser { return t.chooser }), nil
}

// A download is reported to the callers on its tab, or on that tab's opener once the tab has closed. The tab
// field is nil if both have closed.
type download struct {
	*proto.BrowserDownloadWillBegin
	tab *tab
	// byUser says that the user started it. The download is then shown as a shared file, so that it also reaches a user
	// on another machine.
	byUser bool
}

func (t *tab) downloadingLocked() bool {
	return slices.ContainsFunc(t.profile.downloads, func(d *download) bool { return d.tab == t })
}

func (t *turn) awaitDownloads() {
	t.b.await(t.ctx, requestLimit, func() bool { return !t.downloadingLocked() })
}

func (b *Browser) downloadProgressLocked(e *proto.BrowserDownloadProgress) {
	if e.State == proto.BrowserDownloadProgressStateInProgress {
		return
	}
	matches := func(d *download) bool { return d.GUID == e.GUID }
	for _, p := range b.profiles {
		i := slices.IndexFunc(p.downloads, matches)
		if i < 0 {
			continue
		}
		d, dir, files := p.downloads[i], p.dir, p.files
		call := p.user.call
		b.background(func(ctx context.Context) {
			file, notice := "", "A download failed."
			if e.State == proto.BrowserDownloadProgressStateCompleted {
				file, notice = b.keepDownload(dir, files, d.BrowserDownloadWillBegin)
			}
			if file != "" && d.byUser {
				if err := b.opts.Share(ctx, call, file); err != nil {
					b.opts.Log.Warn("showing a download", "error", err)
				}
			}
			b.locked(func() {
				p.downloads = slices.DeleteFunc(p.downloads, matches)
				if d.tab != nil {
					d.tab.noticeLocked(notice)
				}
			})
		})
	}
}

// keepDownload renames a finished download to the name that the page proposed. It returns the file's path, or "" if the
// file was not kept, and a notice for the caller.
func (b *Browser) keepDownload(dir, files string, e *proto.BrowserDownloadWillBegin) (file, notice string) {
	from := filepath.Join(files, e.GUID)
	defer os.Remove(from)
	if strings.HasPrefix(e.URL, "file:") && b.checkFileURL(dir, e.URL) != nil {
		return "", "A download of a file outside the session's directory, or of a secret one, was refused."
	}
	name := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, text.Tail(e.SuggestedFilename, 100))
	file, err := createNew(files, cmp.Or(strings.TrimLeft(name, ".-"), "download"), nil)
	if err == nil {
		err = os.Rename(from, file)
	}
	if err != nil {
		return "", fmt.Sprintf("A download could not be kept: %v.", err)
	}
	return file, "Downloaded " + file
}

// createNew creates a file in dir and returns its path. If the name is taken, it adds a number.
func createNew(dir, name string, content []byte) (string, error) {
	extension := filepath.Ext(name)
	path := filepath.Join(dir, name)
	for n := 2; ; n++ {
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			_, err = f.Write(content)
			return path, errors.Join(err, f.Close())
		} else if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
		path = filepath.Join(dir, fmt.Sprintf("%s-%d%s", strings.TrimSuffix(name, extension), n, extension))
	}
}
