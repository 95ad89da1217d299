package git

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"thole/internal/text"
)

// This file reads what git commands print when they are given -z.

// Records splits the output into its records.
func Records(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// Settings yields the keys and values that `git config` has listed, in order.
func Settings(out string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		for _, record := range Records(out) {
			key, value, _ := strings.Cut(record, "\n")
			if !yield(key, value) {
				return
			}
		}
	}
}

// These are the modes of an [Entry] that stands for no file.
const (
	ModeAbsent    = "000000"
	ModeFolder    = "040000"
	ModeSubmodule = "160000"
)

// An Entry is a file as a tree or the index records it.
type Entry struct{ Mode, ID string }

// IsRegular reports whether the entry is a regular file, executable or not.
func (e Entry) IsRegular() bool { return strings.HasPrefix(e.Mode, "100") }

// A Listed is one record of `git ls-tree` or `git ls-files`.
type Listed struct {
	Entry
	Path string
	// Size is set by `git ls-tree --long`, and Tag by `git ls-files -t`.
	Size int
	Tag  string
}

// ParseTree reads the output of `git ls-tree`.
func ParseTree(out string) (all []Listed) {
	for _, record := range Records(out) {
		head, path, _ := strings.Cut(record, "\t")
		fields := strings.Fields(head) // MODE TYPE ID [SIZE]
		listed := Listed{Entry: Entry{fields[0], fields[2]}, Path: path}
		if len(fields) > 3 {
			listed.Size, _ = strconv.Atoi(fields[3]) // A folder or a submodule has "-".
		}
		all = append(all, listed)
	}
	return all
}

// ParseIndex reads the output of `git ls-files --stage -t`. A file with a conflict is listed once for each side.
func ParseIndex(out string) []Listed {
	records := Records(out)
	all := make([]Listed, len(records))
	for i, record := range records {
		head, path, _ := strings.Cut(record, "\t")
		fields := strings.Fields(head) // TAG MODE ID STAGE
		all[i] = Listed{Entry: Entry{fields[1], fields[2]}, Path: path, Tag: fields[0]}
	}
	return all
}

// A Difference is one path on the two sides of a comparison.
type Difference struct{ From, To Entry }

// Added reports whether only the new side has the path.
func (d Difference) Added() bool { return d.From.Mode == ModeAbsent }

// Deleted reports whether only the old side has the path.
func (d Difference) Deleted() bool { return d.To.Mode == ModeAbsent }

// ToSubmodule reports whether the new side is a submodule.
func (d Difference) ToSubmodule() bool { return d.To.Mode == ModeSubmodule }

// A Diff holds differences by their paths.
type Diff map[string]Difference

// ParseDiff reads the output of a diff command in the raw format. The command must not have looked for renames.
func ParseDiff(out string) Diff {
	diff := Diff{}
	for rest := Records(out); len(rest) >= 2; rest = rest[2:] {
		fields := strings.Fields(rest[0][1:]) // :MODE MODE ID ID STATUS
		diff[rest[1]] = Difference{From: Entry{fields[0], fields[2]}, To: Entry{fields[1], fields[3]}}
	}
	return diff
}

// Where returns the sorted paths of the differences that match.
func (d Diff) Where(match func(Difference) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d)), func(path string) bool { return !match(d[path]) })
}

// A Status lists a checkout's uncommitted work.
type Status struct {
	// Tracked has the changed paths that the index knows. Intended has those of them that `git add -N` announced.
	Tracked, Intended []string
	// Unstaged has the tracked files, other than submodules, that differ from the index.
	Unstaged  []string
	Untracked []string
	Unmerged  []string
	// Submodules has the submodules with uncommitted changes inside them.
	Submodules []string
}

// ParseStatus reads the output of `git status --porcelain=v2 --no-renames`.
func ParseStatus(out string) (s Status) {
	for _, record := range Records(out) {
		switch record[0] {
		case '?':
			s.Untracked = append(s.Untracked, record[2:])
		case 'u':
			s.Unmerged = append(s.Unmerged, strings.SplitN(record, " ", 11)[10])
		case '1':
			fields := strings.SplitN(record, " ", 9) // 1 XY SUBMODULE MODE MODE MODE ID ID PATH
			state, submodule, path := fields[1], fields[2], fields[8]
			s.Tracked = append(s.Tracked, path)
			if state[1] != '.' && submodule[0] == 'N' {
				s.Unstaged = append(s.Unstaged, path)
			}
			if state == ".A" {
				s.Intended = append(s.Intended, path)
			}
			if submodule[2] == 'M' {
				s.Submodules = append(s.Submodules, path)
			}
		}
	}
	return s
}

// CheckNested fails if an untracked folder is a repository. A commit would record only that repository's commit id,
// and none of its files.
func (s Status) CheckNested() error {
	for _, path := range s.Untracked {
		if strings.HasSuffix(path, "/") { // With --untracked-files=all, git lists no other kind of folder.
			return fmt.Errorf("%s is a git repository of its own; add it as a submodule, or ignore it", text.Line(path))
		}
	}
	return nil
}
