package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"thole/internal/api"
	"thole/internal/frame"
	"thole/internal/remove"
	"thole/internal/text"
	"thole/session/share"
)

const (
	// Of each host's files, the newest are kept up to this size and number.
	maxKeptSize  = 1 << 30
	maxKeptFiles = 1000
	maxFileName  = 120
	maxNote      = 500
)

// A fileHeader comes before a file's bytes, or in their place.
type fileHeader struct {
	Size  int64  `json:"size"`
	Error string `json:"error,omitempty"`
}

// show brings a host's file to this machine and puts it on screen.
func (l *link) show(ctx context.Context, shown api.Shown) error {
	source, err := url.Parse(shown.URI)
	if err != nil || source.Scheme != "file" {
		return errors.New("only a file can be shown")
	}
	file, err := l.fetch(ctx, source.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	defer l.hs.sweep(l.name)
	shown.Line = max(shown.Line, 0)
	// The kind decides which program gets the file, so it is worked out here and not taken from the host.
	shown.Kind = string(share.KindOf(file, shown.Line))
	shown.Note = text.Shorten(shown.Note, maxNote)
	shown.Agent, shown.Session = text.Shorten(shown.Agent, api.MaxName), text.Shorten(shown.Session, 4*api.MaxName)
	taken, err := l.hs.Show(ctx, file.Name(), shown)
	if taken {
		return nil
	}
	if err != nil {
		l.hs.Log.Warn("showing a host's file", "host", l.name, "error", err) // The error may reveal details of this machine, so the host does not get it.
	}
	_ = os.RemoveAll(filepath.Dir(file.Name())) // If this fails, a later sweep erases it.
	return errors.New("no editor window took it")
}

// fetch copies a host's file into a new folder of its own. An incomplete copy is erased.
func (l *link) fetch(ctx context.Context, source string) (*os.File, error) {
	sock, done, err := l.open(ctx, Opening{Kind: connFile, File: source})
	if err != nil {
		return nil, err
	}
	defer done()
	var header fileHeader
	line, err := frame.Lines{}.Read(sock.In, maxAsk)
	switch {
	case err != nil || json.Unmarshal(line, &header) != nil:
		return nil, l.lost()
	case header.Error != "":
		return nil, errors.New(header.Error)
	case header.Size < 0 || header.Size > api.MaxShare:
		return nil, fmt.Errorf("it is larger than %d MiB, the most that can be shared", api.MaxShare>>20)
	}
	file, err := receive(filepath.Join(l.hs.Files, l.name), safeName(source), sock.In, header.Size)
	if err != nil {
		l.hs.Log.Warn("receiving a host's file", "host", l.name, "error", err)
		return nil, errors.New("the user's machine could not take all of it")
	}
	return file, nil
}

func receive(dir, name string, from io.Reader, size int64) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp(dir, "")
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(folder, name), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o400)
	if err == nil {
		if _, err = io.CopyN(file, from, size); err == nil {
			return file, nil
		}
		file.Close()
	}
	return nil, errors.Join(err, os.RemoveAll(folder))
}

// safeName returns a name like the file's own that has no special meaning to a path, a shell, or a program that reads dot files.
func safeName(source string) string {
	name := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || strings.ContainsRune(" ._-", r) {
			return r
		}
		return '_'
	}, text.Tail(path.Base(source), maxFileName))
	if name == "" || strings.ContainsAny(name[:1], ".- ") {
		return "_" + name
	}
	return name
}

// sweep erases those of a host's files that are too old or over the limits. If name is empty, it sweeps every host.
func (hs *Hosts) sweep(name string) {
	if name == "" {
		hosts, _ := os.ReadDir(hs.Files) // The folder does not exist until something is shared.
		for _, host := range hosts {
			hs.sweep(host.Name())
		}
		return
	}
	type kept struct {
		folder string
		os.FileInfo
	}
	var files []kept
	dir := filepath.Join(hs.Files, name)
	folders, _ := os.ReadDir(dir)
	for _, folder := range folders {
		entries, _ := os.ReadDir(filepath.Join(dir, folder.Name()))
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil {
				files = append(files, kept{folder.Name(), info})
			}
		}
	}
	slices.SortFunc(files, func(a, b kept) int { return b.ModTime().Compare(a.ModTime()) })
	var size int64
	for i, f := range files {
		// A file stays for at least a day, whatever the settings say, because an editor may still have it open.
		size += f.Size()
		if size > maxKeptSize || i >= maxKeptFiles || time.Since(f.ModTime()) > max(hs.Keep(), 24*time.Hour) {
			if err := remove.All(filepath.Join(dir, f.folder)); err != nil {
				hs.Log.Warn("erasing a host's file", "error", err)
			}
		}
	}
}

// sendFile is the host's end of [link.fetch].
func (in *Incoming) sendFile(to io.Writer, path string) {
	file, info, err := share.Open(path)
	if err == nil {
		defer file.Close()
		if in.Secret(path, file.Name()) {
			err = errors.New("it is a secret file, and those are not copied to another machine")
		}
	}
	if err != nil {
		_ = json.NewEncoder(to).Encode(fileHeader{Error: err.Error()})
	} else if json.NewEncoder(to).Encode(fileHeader{Size: info.Size()}) == nil {
		_, _ = io.CopyN(to, file, info.Size()) // After a failure, the other end sees that bytes are missing.
	}
}
