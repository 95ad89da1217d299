package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const maxTrashDays = 3650

// WorktreesIn returns the folder for new worktrees, given the data folder.
func (s Settings) WorktreesIn(data string) string {
	if below, ok := strings.CutPrefix(s.WorktreesDir, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), below)
	}
	if s.WorktreesDir == "" {
		return filepath.Join(data, "worktrees")
	}
	return s.WorktreesDir
}

func (s Settings) checkWorktrees() error {
	if !filepath.IsAbs(s.WorktreesIn("/")) {
		return fmt.Errorf("worktrees_dir must be an absolute path or start with ~/, not %q", s.WorktreesDir)
	}
	if s.TrashDays < 1 || s.TrashDays > maxTrashDays {
		return fmt.Errorf("trash_days must be from 1 to %d, not %d", maxTrashDays, s.TrashDays)
	}
	return nil
}
