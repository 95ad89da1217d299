package share

import (
	"context"
	"crypto/rand"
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

// Address is [api.ShareAddress]. The copy gets a web address, because a browser runs no modules and fetches no data
// for a file: page. The address cannot be guessed, so that an agent reads no copy that the user has not opened.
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
	host := strings.ToLower(rand.Text()) + api.SharedDomain
	s.served.Store(host, root)
	return (&url.URL{Scheme: "https", Host: host, Path: strings.TrimPrefix(page, folder)}).String(), nil
}

// Read returns the file at an address that starts as one from [Shares.Address] does.
func (s *Shares) Read(address *url.URL) ([]byte, error) {
	root, ok := s.served.Load(address.Host)
	if !ok {
		return nil, errors.New("this address has expired; open the page again from Shared files")
	}
	file, _, err := Source{Root: root.(string), Secret: s.Secret}.Open(strings.TrimPrefix(address.Path, "/"))
	if err != nil {
		return nil, errors.New("this file was not kept with the shared page")
	}
	defer file.Close()
	return io.ReadAll(file)
}
