package remote

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"thole/internal/files"
)

func TestTheNameOfAHostsFile(t *testing.T) {
	for source, want := range map[string]string{
		"/tmp/my report.pdf": "my report.pdf",
		"/tmp/résumé.md":     "résumé.md",
		"/home/me/.bashrc":   "_.bashrc",
		"/tmp/-rf":           "_-rf",
		"/tmp/$(x);\n.txt":   "__x___.txt",
		"/tmp/..":            "_..",
		"/":                  "_",
	} {
		if got := safeName(source); got != want {
			t.Errorf("%q became %q, want %q", source, got, want)
		}
	}
}

func TestAnIncompleteFileLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	_, err := receive(dir, "a.txt", strings.NewReader("half"), 8)
	if left, _ := os.ReadDir(dir); err == nil || len(left) > 0 {
		t.Errorf("the error is %v, and %v is left", err, left)
	}
}

func TestHowLongAHostsFileIsKept(t *testing.T) {
	const day = 24 * time.Hour
	for name, c := range map[string]struct {
		keep, age time.Duration
		size      int64
		stays     bool
	}{
		"young":                {7 * day, 6 * day, 1, true},
		"old":                  {7 * day, 8 * day, 1, false},
		"at least for one day": {0, time.Hour, 1, true},
		"too large":            {7 * day, 0, maxKeptSize + 1, false},
	} {
		hs := hostsWith()
		hs.Files, hs.Keep = t.TempDir(), func() time.Duration { return c.keep }
		path, then := filepath.Join(hs.Files, "box", "1", "a.txt"), time.Now().Add(-c.age)
		for _, err := range []error{files.Replace(path, nil, 0o600), os.Truncate(path, c.size), os.Chtimes(path, then, then)} {
			if err != nil {
				t.Fatal(err)
			}
		}
		hs.sweep("")
		if files.Exists(path) != c.stays {
			t.Errorf("%s: it stays: %t", name, !c.stays)
		}
	}
}
