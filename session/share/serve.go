package share

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/paths"
	"thole/internal/text"
)

// maxServed is the largest file that the browser gets. Encoded, it must fit in one message to Chromium, of 100 MiB.
const maxServed = 64 << 20

// addressKey is hashed into each copy's address. It makes the address unguessable, and stable for as long as the daemon
// runs.
var addressKey = rand.Text()

// A site is the copy that an address stands for: its folder, and the shared page's path from there.
type site struct{ root, page string }

// Address is [api.ShareAddress]. The copy gets a web address, because a browser runs no modules and fetches no data
// for a page with a file:// URL. The address cannot be guessed, so an agent can read only the copies that the user has opened.
func (s *Shares) Address(ctx context.Context, call api.Call, p api.ShareAddressParams) (string, error) {
	shares, err := s.stored(ctx, `WHERE session_id = ? AND id = ? AND kind = ?`, call.Session.ID, p.ID, api.ShareHTML)
	if err != nil {
		return "", err
	}
	if len(shares) == 0 {
		return "", errors.New("that page is no longer kept")
	}
	folder := folderOf(s.folder(call.Session.ID), shares[0].Path)
	page := shares[0].Path
	if p.Page != "" {
		page = filepath.Join(filepath.Dir(page), p.Page)
	}
	if !paths.Below(folder, page) || !files.Exists(page) {
		return "", fmt.Errorf("%s was not kept with the shared page; share it too", text.Line(filepath.Base(page)))
	}
	root, err := files.RealPath(folder)
	if err != nil {
		return "", err
	}
	host := fmt.Sprintf("%.16x%s", sha256.Sum256([]byte(addressKey+shares[0].Path)), api.SharedDomain)
	shared, _ := paths.Relative(folder, shares[0].Path)
	s.served.Store(host, site{root, shared})
	return (&url.URL{Scheme: "https", Host: host, Path: strings.TrimPrefix(page, folder)}).String(), nil
}

// Read returns the shared page or asset at an address. The address's host name must come from [Shares.Address].
func (s *Shares) Read(address *url.URL) ([]byte, error) {
	served, ok := s.served.Load(address.Host)
	if !ok {
		return nil, errors.New("this address has expired; open the page again from Shared files")
	}
	source, name := Source{Root: served.(site).root, Secret: s.Secret}, strings.TrimPrefix(address.Path, "/")
	// The browser has already resolved the page's relative paths, so they look the same as site-absolute paths such as
	// /assets/app.js. Try the path from the root first, and then as a site-absolute path.
	if !files.Exists(filepath.Join(source.Root, name)) {
		name = source.locate(served.(site).page, address.Path)
	}
	file, info, err := source.Open(name)
	if err != nil {
		return nil, errors.New("this file was not kept with the shared page")
	}
	defer file.Close()
	if info.Size() > maxServed {
		return nil, fmt.Errorf("this file is larger than %d MiB, the most that the browser takes from a shared page", maxServed>>20)
	}
	return io.ReadAll(file)
}
