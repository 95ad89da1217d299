package config

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// NotifyArgv returns the program of notify_command and its first arguments. It is empty if there is none.
func (s Settings) NotifyArgv() []string {
	argv, _ := s.notifyArgv() // The settings have been validated.
	return argv
}

func (s Settings) checkNotifyCommand() error {
	_, err := s.notifyArgv()
	return err
}

func (s Settings) notifyArgv() (argv []string, _ error) {
	mistake := errors.New(`notify_command must be a program, or a list of a program and its arguments, such as ["notify-send", "Thole"]`)
	words, isList := s.NotifyCommand.([]any)
	if !isList && s.NotifyCommand != nil && s.NotifyCommand != "" {
		words = []any{s.NotifyCommand}
	}
	for _, word := range words {
		arg, ok := word.(string)
		if !ok {
			return nil, mistake
		}
		argv = append(argv, arg)
	}
	if len(argv) == 0 {
		return nil, nil
	}
	if argv[0] == "" || !isList && strings.Contains(argv[0], " -") {
		return nil, mistake
	}
	if rest, inHome := strings.CutPrefix(argv[0], "~/"); inHome {
		home, err := os.UserHomeDir()
		argv[0] = filepath.Join(home, rest)
		return argv, err
	}
	return argv, nil
}
