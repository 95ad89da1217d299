package server

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"thole/internal/store"
)

// These folders of the data folder hold an entry for each session, named by its id.
const (
	browserFolder  = "browser"
	serversFolder  = "servers"
	sharesFolder   = "shares"
	commentsFolder = "comments"
	trashFolder    = "trash"
)

// skipLeftovers keeps a new session from inheriting the cookies, logs and files of one that the store
// does not know, as when that was replaced.
func (s *server) skipLeftovers(ctx context.Context) error {
	var last int64
	for _, folder := range []string{browserFolder, serversFolder, sharesFolder, commentsFolder, trashFolder} {
		entries, _ := os.ReadDir(filepath.Join(s.Folders.Data, folder)) // Each is made when it is first needed.
		for _, entry := range entries {
			number, _, _ := strings.Cut(entry.Name(), ".")
			if id, err := strconv.ParseInt(number, 10, 64); err == nil {
				last = max(last, id)
			}
		}
	}
	return store.Reserve(ctx, s.db, "sessions", last)
}
