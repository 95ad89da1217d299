package server

import (
	"context"
	"os"
	"strconv"
	"strings"

	"thole/internal/store"
)

// These folders of the data folder hold an entry for each session, named by its id.
const (
	browserFolder     = "browser"
	serversFolder     = "servers"
	sharesFolder      = "shares"
	commentsFolder    = "comments"
	checkpointsFolder = "checkpoints"
	noticesFolder     = "notices"
	trashFolder       = "trash"
)

// skipUsedSessionIDs makes sure that a new session gets an id that no entry of those folders has. Otherwise,
// after the store has been replaced, it would inherit the cookies, logs and files of an older session.
func (s *server) skipUsedSessionIDs(ctx context.Context) error {
	var last int64
	for _, folder := range []string{browserFolder, serversFolder, sharesFolder, commentsFolder, checkpointsFolder, noticesFolder, trashFolder} {
		entries, _ := os.ReadDir(s.dataFolder(folder)) // Each is made when it is first needed.
		for _, entry := range entries {
			number, _, _ := strings.Cut(entry.Name(), ".")
			if id, err := strconv.ParseInt(number, 10, 64); err == nil {
				last = max(last, id)
			}
		}
	}
	return store.Reserve(ctx, s.db, "sessions", last)
}
