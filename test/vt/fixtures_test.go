package vt_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"thole/terminal/vt"
)

// The fixtures were recorded from xterm itself. Where the emulator differs from a fixture, it must
// match xterm.js.
func TestXtermFixtures(t *testing.T) {
	const total, needed = 76, 72
	dir := os.Getenv("THOLE_XTERM_FIXTURES")
	if dir == "" && os.Getenv("CI") != "true" {
		t.Skip("set THOLE_XTERM_FIXTURES to the folder test/fixtures/escape_sequence_files of xterm.js")
	}
	paths, _ := filepath.Glob(filepath.Join(dir, "*.in"))
	if len(paths) < total {
		t.Fatalf("THOLE_XTERM_FIXTURES=%q holds %d fixtures, want %d", dir, len(paths), total)
	}
	var failed []string
	for _, path := range paths {
		output := []byte(strings.ReplaceAll(read(t, path), "\n", "\r\n"))
		term := vt.New(80, 25, vt.DefaultScrollback)
		_, _ = term.Write(output)
		want := read(t, strings.TrimSuffix(path, ".in")+".text")
		if !slices.Equal(trimmedRows(want), trimmedRows(string(term.AppendScreen(nil, false)))) {
			failed = append(failed, filepath.Base(path))
			same(t, filepath.Base(path), xterm(t, input{Cols: 80, Rows: 25, Output: output})[0].Screen, screen(term))
		}
	}
	t.Logf("%d of %d pass; not %v", len(paths)-len(failed), len(paths), failed)
	if len(paths)-len(failed) < needed {
		t.Errorf("want at least %d to pass", needed)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func trimmedRows(screen string) []string {
	rows := strings.Split(strings.TrimRight(screen, " \n"), "\n")
	for i, row := range rows {
		rows[i] = strings.TrimRight(row, " ")
	}
	return rows
}
