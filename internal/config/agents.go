package config

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// An Agent is one [agents.NAME] table. It gives default flags to an agent that Thole knows, or describes another.
type Agent struct {
	Command     string   `toml:"command"`
	Flags       []string `toml:"flags"`
	PromptFlag  string   `toml:"prompt_flag"`
	ResumeFlags []string `toml:"resume_flags"`
}

func (s Settings) checkAgents() error {
	for _, name := range slices.Sorted(maps.Keys(s.Agents)) {
		a := s.Agents[name]
		switch {
		case !regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,39}$`).MatchString(name):
			return fmt.Errorf("an agent's name has up to 40 letters, digits, dots, dashes and underscores, unlike %q", name)
		case !filepath.IsAbs(a.Command) && strings.ContainsAny(a.Command, "/ \t\n"):
			return fmt.Errorf("agents.%s.command must be a program's name or its absolute path, not %q; its arguments go in flags", name, a.Command)
		case a.PromptFlag != "" && (a.PromptFlag[0] != '-' || strings.ContainsAny(a.PromptFlag, " \t\n")):
			return fmt.Errorf(`agents.%s.prompt_flag must be one flag, such as "--message" or "--", not %q`, name, a.PromptFlag)
		case strings.Contains(strings.Join(slices.Concat(a.Flags, a.ResumeFlags, []string{a.Command, a.PromptFlag}), ""), "\x00"):
			return fmt.Errorf("agents.%s has a NUL character, which a command line cannot hold", name)
		}
	}
	return nil
}
