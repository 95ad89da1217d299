package remote

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/frame"
	"thole/internal/paths"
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
	// minKeptSize is what even an empty file counts for, and maxDepth how many folders an asset may be in.
	minKeptSize = 4 << 10
	maxDepth    = 32
)

// A fileHeader comes before a file's bytes, or in their place.
type fileHeader struct {
	Size  int64  `json:"size"`
	Error string `json:"error,omitempty"`
	// Path is set for a page with assets, and for each asset. It is the file's path from the folder that holds them all.
	Path string `json:"path,omitempty"`
	// Assets is how many files follow the page.
	Assets int `json:"assets,omitzero"`
}

// show brings a host's file to this machine and puts it on screen.
func (l *link) show(ctx context.Context, shown api.Shown) error {
	source, err := url.Parse(shown.URI)
	if err != nil || source.Scheme != "file" {
		return errors.New("only a file can be shown")
	}
	folder, copied, err := l.fetch(ctx, source.Path, shown.Root)
	if err != nil {
		return err
	}
	file, err := os.Open(copied)
	if err != nil {
		return errNotTaken
	}
	defer file.Close()
	defer l.hs.sweep(l.name)
	shown.Line = max(shown.Line, 0)
	// The kind decides which program gets the file, so it is worked out here and not taken from the host.
	shown.Kind = string(share.KindOf(file, shown.Line))
	if shown.Root != "" {
		shown.Root = folder
	}
	shown.Note = text.Shorten(shown.Note, maxNote)
	shown.Agent, shown.Session = text.Shorten(shown.Agent, api.MaxName), text.Shorten(shown.Session, 4*api.MaxName)
	taken, err := l.hs.Show(ctx, file.Name(), shown)
	if taken {
		return nil
	}
	if err != nil {
		l.hs.Log.Warn("showing a host's file", "host", l.name, "error", err) // The error may reveal details of this machine, so the host does not get it.
	}
	_ = os.RemoveAll(folder) // If this fails, a later sweep erases it.
	return errors.New("no editor window took it")
}

var errNotTaken = errors.New("the user's machine could not take all of it")

// fetch copies a host's file, with the assets that it has within root, into a new folder.
func (l *link) fetch(ctx context.Context, source, root string) (folder, copied string, err error) {
	sock, done, err := l.open(ctx, Opening{Kind: connFile, File: source, Root: root})
	if err != nil {
		return "", "", err
	}
	defer done()
	header, err := readHeader(sock.In, api.MaxShare)
	switch {
	case errors.Is(err, errTooMuch):
		return "", "", err
	case err != nil:
		return "", "", l.lost()
	case header.Error != "":
		return "", "", errors.New(header.Error)
	}
	folder, copied, err = receive(filepath.Join(l.hs.Files, l.name), safeName(source), header, sock.In)
	if err != nil {
		l.hs.Log.Warn("receiving a host's file", "host", l.name, "error", err)
		return "", "", errNotTaken
	}
	return folder, copied, nil
}

var errTooMuch = fmt.Errorf("it is larger than %d MiB, the most that can be shared", api.MaxShare>>20)

func readHeader(from *bufio.Reader, room int64) (header fileHeader, err error) {
	line, err := frame.Lines{}.Read(from, maxAsk)
	if err == nil {
		err = json.Unmarshal(line, &header)
	}
	if err == nil && (header.Size < 0 || header.Size > room || header.Assets > share.MaxAssets) {
		err = errTooMuch
	}
	return header, err
}

// receive stores the file that a header announces in a new folder below dir. An incomplete copy is erased.
func receive(dir, name string, header fileHeader, from *bufio.Reader) (folder, copied string, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", "", err
	}
	folder, err = os.MkdirTemp(dir, "")
	if err != nil {
		return "", "", err
	}
	copied, err = receiveInto(folder, name, header, from)
	if err != nil {
		return "", "", errors.Join(err, os.RemoveAll(folder))
	}
	return folder, copied, nil
}

// receiveInto stores a page under a name, and then its assets. It returns the page's path.
func receiveInto(folder, name string, page fileHeader, from *bufio.Reader) (string, error) {
	copied := filepath.Join(folder, filepath.Dir(safePath(page.Path)), name)
	if err := share.WriteCopy(copied, from, page.Size); err != nil {
		return "", err
	}
	room := api.MaxShare - page.Size
	for range page.Assets {
		asset, err := readHeader(from, room)
		if err != nil {
			return "", err
		}
		room -= asset.Size
		content := io.LimitReader(from, asset.Size)
		if share.MayAccompany(name, asset.Path) {
			err = share.WriteCopy(filepath.Join(folder, safePath(asset.Path)), content, asset.Size)
		}
		if err != nil && !errors.Is(err, fs.ErrExist) { // Two of the host's names may be one here.
			return "", err
		}
		if _, err := io.Copy(io.Discard, content); err != nil {
			return "", err
		}
	}
	if own := filepath.Join(folder, safePath(page.Path)); page.Assets > 0 && share.MayAccompany(name, own) {
		_ = os.Link(copied, own) // Other pages link back to the page by its own name, which may be taken.
	}
	return copied, nil
}

// safePath returns a relative path that has no control characters, and no part that starts with a dot. Pages find their
// assets by name, so the rest of a name stays.
func safePath(written string) string {
	parts := strings.Split(text.Line(written), "/")
	parts = parts[max(len(parts)-maxDepth, 0):]
	for i, part := range parts {
		if part == "" || part[0] == '.' {
			parts[i] = "_" + part
		}
	}
	return filepath.Join(parts...)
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
		folder   string
		size     int64
		received time.Time
	}
	var copies []kept
	dir := filepath.Join(hs.Files, name)
	folders, _ := os.ReadDir(dir)
	for _, folder := range folders {
		f := kept{folder: folder.Name()}
		_ = filepath.Walk(filepath.Join(dir, f.folder), func(_ string, info fs.FileInfo, err error) error { // Another sweep may be erasing it.
			if err == nil && !info.IsDir() {
				f.size, f.received = f.size+max(info.Size(), minKeptSize), info.ModTime()
			}
			return err
		})
		if f.size > 0 {
			copies = append(copies, f)
		}
	}
	slices.SortFunc(copies, func(a, b kept) int { return b.received.Compare(a.received) })
	var size int64
	for i, f := range copies {
		// A file stays for at least a day, whatever the settings say, because an editor may still have it open.
		size += f.size
		if size > maxKeptSize || i >= maxKeptFiles || time.Since(f.received) > max(hs.Keep(), 24*time.Hour) {
			if err := remove.All(filepath.Join(dir, f.folder)); err != nil {
				hs.Log.Warn("erasing a host's file", "error", err)
			}
		}
	}
}

// sendFile is the host's end of [link.fetch]. After a failure, the other end sees that bytes are missing.
func (in *Incoming) sendFile(to io.Writer, path, root string) {
	file, info, err := share.Open(path)
	if err == nil {
		defer file.Close()
		if in.Secret(path, file.Name()) {
			err = errors.New("it is a secret file, and those are not copied to another machine")
		}
	}
	if err != nil {
		_ = json.NewEncoder(to).Encode(fileHeader{Error: err.Error()})
		return
	}
	send := func(header fileHeader, content io.Reader) error {
		err := json.NewEncoder(to).Encode(header)
		if err == nil {
			_, err = io.CopyN(to, content, header.Size)
		}
		return err
	}
	source, header := share.Source{Secret: in.Secret}, fileHeader{Size: info.Size()}
	var assets []string
	if root != "" {
		source.Root, _ = files.RealPath(root) // Without the folder, the page has no assets.
		assets = source.AssetsOf(file, info.Size()).Names
	}
	if len(assets) > 0 {
		header.Assets = len(assets)
		header.Path, _ = paths.Relative(source.Root, file.Name())
	}
	if send(header, file) != nil {
		return
	}
	for _, name := range assets {
		asset, info, err := source.Open(name)
		if err != nil || errors.Join(send(fileHeader{Size: info.Size(), Path: name}, asset), asset.Close()) != nil {
			return
		}
	}
}
