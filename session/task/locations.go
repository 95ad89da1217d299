package task

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/paths"
	"thole/internal/text"
)

const (
	maxLocations = 20
	// maxLookups bounds the paths that are looked up, and maxEntries the directory entries read while searching for
	// them.
	maxLookups = 2000
	maxEntries = 20000
)

var (
	// placeInLine matches a file, a line and perhaps a column: a.go:3:7, a.ts(3,7), a.php on line 3, File "a.py", line 3.
	placeInLine = regexp.MustCompile(`([^\s:"'<>|=,]+)(?::(\d+)(?::(\d+))?|\((\d+),(\d+)\)|:\[(\d+),(\d+)\]|(?:",| on|:)? line (\d+))`)
	// placeUnderFile matches a line and a column that ESLint prints below the file's name.
	placeUnderFile = regexp.MustCompile(`^\s+(\d+):(\d+)\s+((?:error|warning)\s.*)`)
	cause          = regexp.MustCompile(`^\s*(?:error\b|warning\b|panic:|[\w.]*(?:Error|Exception)\b)`)
	minor          = regexp.MustCompile(`(?i)^(?:warning|note|help|info)\b`)
	// summary matches tsc's closing line and the rows of its closing table, which only repeat places.
	summary      = regexp.MustCompile(`^Found \d+ errors? in |^ +\d+  \S.*\.\w+:\d+\s*$`)
	makeFailure  = regexp.MustCompile(`^g?make(?:\[\d+\])?: (?:\*\*\* )?\[`)
	makeEntering = regexp.MustCompile("^g?make(?:\\[\\d+\\])?: Entering directory [`'](.*)'")
)

// A locator finds the places in a project's files that a run's output points at.
type locator struct {
	root string
	// dirs are where a relative path may start, likeliest first.
	dirs  []string
	files map[string]string
	// byBase lists the project's files by name. It is built only when a path is not found from any of dirs.
	byBase map[string][]string
}

// findLocations returns the file:line errors in output, with the warnings last. Only files that exist below root count.
// That rules out times, addresses and the stack frames of libraries.
func findLocations(output, root, dir string) []api.Location {
	l := locator{root: root, dirs: []string{dir, root}, files: map[string]string{}}
	lines := strings.Split(output, "\n")
	var found []api.Location
	heading := ""
	for i, line := range lines {
		if len(found) >= 10*maxLocations {
			break
		}
		line = text.Head(line, 1000)
		if m := makeEntering.FindStringSubmatch(line); m != nil {
			l.dirs = []string{m[1], dir, root}
		}
		if strings.HasPrefix(line, "/") {
			heading = line
		}
		if !mayLocate(line) || makeFailure.MatchString(line) || summary.MatchString(line) {
			continue
		}
		var at api.Location
		if m := placeUnderFile.FindStringSubmatch(line); m != nil { // ESLint prints the file on a line above.
			at = api.Location{File: l.resolve(heading), Line: number(m[1]), Column: number(m[2]), Message: m[3]}
		} else {
			at = l.inLine(line)
		}
		if at.File != "" && (at.Message == "" || strings.HasPrefix(at.Message, "+0x")) {
			at.Message = causeNear(lines, i)
		}
		at.Message = text.Shorten(strings.Join(strings.Fields(at.Message), " "), 200)
		repeats := func(earlier api.Location) bool {
			return earlier == at || at.Message == "" && earlier.File == at.File && earlier.Line == at.Line
		}
		if at.File != "" && at.Line > 0 && !slices.ContainsFunc(found, repeats) {
			found = append(found, at)
		}
	}
	isMinor := func(at api.Location) bool { return minor.MatchString(at.Message) }
	serious := slices.DeleteFunc(slices.Clone(found), isMinor)
	found = append(serious, slices.DeleteFunc(found, func(at api.Location) bool { return !isMinor(at) })...)
	return found[:min(len(found), maxLocations)]
}

// mayLocate is a quick test that rules out most lines, which cannot hold a location.
func mayLocate(line string) bool {
	for i := 1; i < len(line); i++ {
		if '0' <= line[i] && line[i] <= '9' && (strings.IndexByte(":([", line[i-1]) >= 0 || strings.HasSuffix(line[:i], "line ")) {
			return true
		}
	}
	return false
}

// inLine returns the first place in a line that is in one of the project's files, with the message that follows it.
func (l *locator) inLine(line string) api.Location {
	for _, at := range placeInLine.FindAllStringSubmatchIndex(line, 4) {
		var numbers []int
		for i := 4; i < len(at); i += 2 {
			if at[i] >= 0 {
				numbers = append(numbers, number(line[at[i]:at[i+1]]))
			}
		}
		// The path may follow a bracket, or have spaces and so start further left.
		word, before := line[at[2]:at[3]], line[:at[3]]
		for _, path := range []string{
			strings.TrimSpace(before), before[strings.LastIndexAny(before, `"(`)+1:], strings.TrimLeft(word, "(["),
			before[strings.Index(before, " /")+1:],
		} {
			if file := l.resolve(path); file != "" {
				message := strings.TrimLeft(line[at[1]:], ":)]- \t")
				if strings.HasPrefix(message, ", in ") {
					message = ""
				}
				return api.Location{File: file, Line: numbers[0], Column: append(numbers, 0)[1], Message: message}
			}
		}
	}
	return api.Location{}
}

// causeNear finds the message for a line that has only a place: a stack frame, or rustc's arrow.
func causeNear(lines []string, i int) string {
	if strings.HasPrefix(strings.TrimSpace(lines[i]), `File "`) { // Python prints the message after the frames.
		for _, line := range lines[i+1 : min(len(lines), i+200)] {
			if line != "" && line[0] != ' ' {
				return line
			}
		}
	}
	for _, line := range slices.Backward(lines[max(i-12, 0) : i+1]) {
		if cause.MatchString(line) {
			return line
		}
	}
	for _, line := range lines[i+1 : min(len(lines), i+6)] {
		if cause.MatchString(line) || strings.Contains(lines[i], "panicked at") {
			return line
		}
	}
	return ""
}

// resolve returns path relative to the root, or "" if it is not one of the project's own files.
func (l *locator) resolve(path string) string {
	path = strings.TrimPrefix(path, "file://")
	key := l.dirs[0] + "\x00" + path
	file, known := l.files[key]
	if known || path == "" || len(l.files) >= maxLookups {
		return file
	}
	for _, dir := range l.dirs {
		full := paths.Abs(dir, path)
		if info, err := os.Stat(full); err == nil && info.Mode().IsRegular() {
			full, _ = files.RealPath(full) // It has just been found.
			if rel, ok := paths.Relative(l.root, full); ok && !slices.ContainsFunc(strings.Split(rel, "/"), installed) {
				file = rel
			}
			l.files[key] = file
			return file
		}
	}
	l.files[key] = l.search(path)
	return l.files[key]
}

// search returns the project's file whose path ends with path, if there is exactly one. It is needed because go test
// prints only a file's name.
func (l *locator) search(path string) string {
	if ext := filepath.Ext(path); filepath.IsAbs(path) || strings.Contains(path, " ") || strings.Trim(ext, ".0123456789") == "" {
		return ""
	}
	if l.byBase == nil {
		l.byBase = map[string][]string{}
		entries := 0
		_ = fs.WalkDir(os.DirFS(l.root), ".", func(name string, e fs.DirEntry, _ error) error { // What cannot be read is not found.
			entries++
			switch {
			case e == nil || entries > maxEntries:
				return fs.SkipAll
			case e.IsDir() && name != "." && (e.Name()[0] == '.' || installed(e.Name())):
				return fs.SkipDir
			}
			l.byBase[e.Name()] = append(l.byBase[e.Name()], name)
			return nil
		})
	}
	matches := slices.DeleteFunc(slices.Clone(l.byBase[filepath.Base(path)]), func(name string) bool {
		return !strings.HasSuffix("/"+name, "/"+filepath.Clean(path))
	})
	if len(matches) != 1 {
		return ""
	}
	return matches[0]
}

// installed reports whether a folder of this name holds installed packages.
func installed(folder string) bool { return folder == "node_modules" || folder == "site-packages" }

func number(digits string) int {
	if n, err := strconv.Atoi(digits); err == nil {
		return n
	}
	return 0
}
