package identity

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/store"
)

// OfProject is [Of] for a project's folder. A checkout's identity includes that of its repository, so
// it changes if the folder is emptied and a repository is cloned into it.
func OfProject(dir string) ID {
	id, _ := project(dir, func(dir string) (ID, error) { return Of(dir), nil }) // Of has no errors.
	return id
}

// AssignProject is [Assign] for a project's folder.
func AssignProject(dir string) (ID, error) { return project(dir, Assign) }

func project(dir string, identify func(string) (ID, error)) (ID, error) {
	folder, err := identify(dir)
	checkout, isCheckout := git.At(dir)
	if folder == "" || !isCheckout {
		return folder, err
	}
	repository, err := identify(checkout.CommonDir)
	if repository == "" {
		return "", err
	}
	return folder + " " + repository, nil
}

// IsProject reports whether dir is the real path of the project with this identity.
func (id ID) IsProject(dir string) bool { return id != "" && OfProject(dir) == id && IsReal(dir) }

// IsReal reports whether a path exists and passes through no symbolic link.
func IsReal(path string) bool {
	resolved, err := files.RealPath(path)
	return err == nil && resolved == path
}

// FindProject looks for a project that was last seen at dir. It tries dir itself, following any symbolic
// link, and then the other folders in the same parent.
func (id ID) FindProject(dir string) (string, bool) {
	if resolved, err := files.RealPath(dir); err == nil && id.IsProject(resolved) {
		return resolved, true
	}
	siblings, _ := os.ReadDir(filepath.Dir(dir)) // The parent may be gone too.
	for _, sibling := range siblings {
		path := filepath.Join(filepath.Dir(dir), sibling.Name())
		if sibling.IsDir() && id.Folder().Is(path) && id.IsProject(path) {
			return path, true
		}
	}
	return "", false
}

// Folder returns the part of a project's identity that is its folder's.
func (id ID) Folder() ID {
	folder, _, _ := strings.Cut(string(id), " ")
	return ID(folder)
}

// missing is the prefix of the identity stored for a project whose folder was gone.
const missing = "missing:"

// Difference explains why the folder now at dir is not the project with this identity.
func (id ID) Difference(dir string) string {
	now := OfProject(dir)
	switch {
	case now == "":
		return "its folder is gone or cannot be read"
	case strings.HasPrefix(string(id), missing):
		return "its folder was missing when Thole was upgraded"
	case now.Folder() != id.Folder():
		return "its folder has been replaced by another"
	case id == id.Folder():
		return "its folder has become a git repository"
	case now == now.Folder():
		return "its git repository has been removed"
	default:
		return "its git repository has been replaced by another"
	}
}

// BindProjects fills in project_id for the table's rows from older releases, which stored no
// identities. A project that is missing now gets an identity that no later folder has.
func BindProjects(ctx context.Context, db *sql.DB, table string) error {
	dirs, err := store.Column[string](ctx, db, `SELECT DISTINCT project_dir FROM `+table+` WHERE project_id IS NULL`)
	if err == nil && len(dirs) > 0 {
		err = store.Durably(ctx, db, func(tx *sql.Tx) error {
			for _, dir := range dirs {
				id := ID(missing + dir)
				if assigned, err := AssignProject(dir); err == nil && IsReal(dir) {
					id = assigned
				}
				if _, err := tx.ExecContext(ctx, `UPDATE OR REPLACE `+table+` SET project_id = ? WHERE project_id IS NULL AND project_dir = ?`, id, dir); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err != nil {
		return fmt.Errorf("binding the stored %s to their projects: %w", table, err)
	}
	return nil
}
