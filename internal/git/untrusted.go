package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"thole/internal/files"
)

// A repository that came in an archive brings its own config and hooks. This file keeps git from
// running the commands that they name, unless the project is trusted.

var isTrusted atomic.Pointer[func(ctx context.Context, projectDir string) bool]

// UseTrust sets the function that decides, for this whole process, whether a project's own commands may run.
func UseTrust(trusted func(ctx context.Context, projectDir string) bool) { isTrusted.Store(&trusted) }

type trustKey struct{}

// WithTrust returns a context that overrides the project's trust: trusted alone decides whether the
// repository's own commands run.
func WithTrust(ctx context.Context, trusted bool) context.Context {
	return context.WithValue(ctx, trustKey{}, trusted)
}

// Trusted reports whether the commands that the repository names may run.
func (c Checkout) Trusted(ctx context.Context) bool {
	if decided, ok := ctx.Value(trustKey{}).(bool); ok {
		return decided
	}
	ask := isTrusted.Load()
	if ask == nil {
		return true
	}
	// If Top is the repository's own folder, the project is the checkout that this folder belongs to.
	if c.Top == c.CommonDir && filepath.Base(c.Top) == ".git" {
		return (*ask)(ctx, filepath.Dir(c.Top))
	}
	if c.Top == c.CommonDir {
		return (*ask)(ctx, cmp.Or(separateCheckout(c.CommonDir), c.Top))
	}
	return (*ask)(ctx, c.ProjectDir())
}

// repositoryAt returns the checkout, or the folder of git's records, that git would find from dir.
func repositoryAt(dir string) (Checkout, bool) {
	if _, isCheckout := At(dir); !isCheckout && ReadLine(dir, "HEAD") != "" {
		if common := follow(dir, ReadLine(dir, "commondir")); common != "" {
			return Checkout{Top: dir, GitDir: dir, CommonDir: common}, true
		}
		if files.Reachable(dir, "objects") {
			return Checkout{Top: dir, GitDir: dir, CommonDir: dir}, true
		}
	}
	return Find(dir)
}

var (
	// suspectWords saves running git for most repositories: a config without these words has none of the keys below.
	suspectWords = regexp.MustCompile(`(?i)include|filter|driver|command|textconv|external|helper|askpass|proxy|uploadpack|vcs|allow|` +
		`customtransfer|clean|smudge|program|alias|hook`)
	filterKey = regexp.MustCompile(`^(filter\..*)\.(clean|smudge|process)$`)
	// harmlessFilter matches what `git lfs install --local` writes, a filter that changes nothing, and the half of
	// git-crypt's filter that encrypts. Without that half, git would take every decrypted file for a changed one.
	harmlessFilter = regexp.MustCompile(`^(cat|git-lfs (clean|smudge|filter-process)( --skip)?( -- %f)?|"git-crypt" clean( --key-name=[\w-]+)?|)$`)
	// transportKey matches the keys that name a command for reaching a remote. Git takes the first
	// value of some of these keys, so a later setting cannot override them.
	transportKey = regexp.MustCompile(`^(core\.(sshcommand|gitproxy|askpass)|credential\.(.*\.)?helper|remote\..*\.(uploadpack|vcs)|protocol\.(.*\.)?allow)$`)
	commandKey   = regexp.MustCompile(`^(merge\..*\.driver|diff\.(external|.*\.(command|textconv))|core\.alternaterefscommand|gpg\.(.*\.)?program|` +
		`alias\..*|hook\..*\.command|lfs\.(customtransfer\..*\.path|extension\..*\.(clean|smudge)))$`)
)

// restrict keeps a command from running what the repository's own config and hooks name. The user's
// settings take their place. A command that writes a checkout fails at the first file that needs a disabled filter.
func (c Checkout) restrict(ctx context.Context, cmd *exec.Cmd, writesCheckout bool) error {
	Configure(cmd, "core.hooksPath", os.DevNull)
	own, err := c.ownCommands(ctx)
	if err != nil || len(own) == 0 {
		return err
	}
	users, err := listConfig(ctx, "--list") // Outside any repository, this gives the user's and the system's.
	if err != nil {
		return err
	}
	var required []string
	for _, s := range own {
		value := ""
		for _, user := range users {
			if user.key == s.key {
				value = user.value
			}
		}
		switch filter := filterKey.FindStringSubmatch(s.key); {
		case transportKey.MatchString(s.key):
			cmd.Env = append(cmd.Env, "GIT_ALLOW_PROTOCOL=none")
			if strings.HasSuffix(s.key, ".allow") {
				continue
			}
			Configure(cmd, s.key, "") // Git LFS reads these too. An empty credential helper clears the list of helpers.
		case filter != nil && value == "":
			Configure(cmd, filter[1]+".required", "false")
			if writesCheckout && filter[2] != "clean" {
				required = append(required, filter[1]+".required", "true")
			}
		case strings.HasPrefix(s.key, "merge.") && value == "":
			value = "false" // The merge then has a conflict.
		}
		Configure(cmd, s.key, value)
	}
	Configure(cmd, required...)
	return nil
}

// NamesCommands reports whether the config of the repository at dir names commands that do not run
// while its project is untrusted.
func NamesCommands(ctx context.Context, dir string) bool {
	c, found := repositoryAt(dir)
	if !found {
		return false
	}
	own, _ := c.ownCommands(ctx) // Git itself complains of a config that it cannot read.
	return len(own) > 0
}

// ownCommands returns the settings of the repository's own config that name a command.
func (c Checkout) ownCommands(ctx context.Context) ([]setting, error) {
	var own []setting
	for _, file := range []string{filepath.Join(cmp.Or(c.CommonDir, c.GitDir), "config"), filepath.Join(c.GitDir, "config.worktree")} {
		if data, err := os.ReadFile(file); err == nil && suspectWords.Match(data) {
			found, err := readConfig(ctx, file, maxIncludeDepth)
			if err != nil {
				return nil, err
			}
			own = append(own, found...)
		}
	}
	return slices.DeleteFunc(own, func(s setting) bool { return !s.namesCommand() }), nil
}

type setting struct{ key, value string }

func (s setting) namesCommand() bool {
	return filterKey.MatchString(s.key) && !harmlessFilter.MatchString(s.value) || transportKey.MatchString(s.key) || commandKey.MatchString(s.key)
}

// maxIncludeDepth is git's own limit.
const maxIncludeDepth = 10

var includeKey = regexp.MustCompile(`^include(if\..*)?\.path$`)

// readConfig returns the settings of a file and of all that it includes. It ignores the conditions of
// includes, since a condition may become true in a new worktree or on a new branch.
func readConfig(ctx context.Context, file string, depth int) ([]setting, error) {
	settings, err := listConfig(ctx, "--file", file, "--list")
	if err != nil || !slices.ContainsFunc(settings, func(s setting) bool { return includeKey.MatchString(s.key) }) {
		return settings, err
	}
	if depth == 0 {
		return nil, fmt.Errorf("%s lies more than %d includes deep in git's config; look for a file that includes itself", file, maxIncludeDepth)
	}
	includes, err := listConfig(ctx, "--file", file, "--type=path", "--get-regexp", includeKey.String())
	if err != nil {
		return nil, err
	}
	for _, include := range includes {
		path := include.value
		if !filepath.IsAbs(path) {
			path = filepath.Dir(file) + "/" + path // filepath.Join would resolve ".." without regard to symbolic links.
		}
		if _, err := os.Stat(path); err != nil {
			continue // Git skips it too.
		}
		included, err := readConfig(ctx, path, depth-1)
		if err != nil {
			return nil, err
		}
		settings = append(settings, included...)
	}
	return settings, nil
}

func listConfig(ctx context.Context, args ...string) ([]setting, error) {
	out, err := Output(command(ctx, "/", append([]string{"config", "-z"}, args...)...))
	var settings []setting
	for key, value := range Settings(out) {
		settings = append(settings, setting{key, value})
	}
	return settings, err
}
