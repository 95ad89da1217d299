package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"thole/internal/api"
)

// The function tcd for each shell. It completes the same names as `thole session path`. A shell drops all the newlines
// at the end of a command's output, so each function adds a slash after the path. That protects a folder name that ends
// in a newline.
const (
	posixInit = `tcd() {
  local dir
  dir=$(command thole session path -- "$@" && echo /) && builtin cd -- "${dir%??}/"
}
`
	bashInit = posixInit + `_tcd() {
  local name
  COMPREPLY=()
  while IFS= read -r name; do
    [[ $name == *:* || $name != "$2"* ]] || COMPREPLY+=("$(printf %q "$name")")
  done < <(command thole __completeNoDesc session path '' 2>/dev/null)
}
complete -F _tcd tcd
`
	zshInit = posixInit + `_tcd() {
  local -a names=(${(f)"$(command thole __completeNoDesc session path '' 2>/dev/null)"})
  compadd -- ${names:#*:*}
}
if (( $+functions[compdef] )); then compdef _tcd tcd; fi
`
	fishInit = `function tcd --description "Change to a session's folder"
    set --local dir (command thole session path -- $argv | string collect --no-trim-newlines)
    and cd (string replace --regex '\n\z' / -- $dir | string collect)
end
complete --command tcd --no-files --arguments '(command thole __completeNoDesc session path "" 2>/dev/null | string match --invert "*:*")'
`
)

func shellInitCmd() *cobra.Command {
	return &cobra.Command{
		Use: "shell-init [SHELL]", Short: "Print tcd, a function for bash, zsh or fish that changes to a session's folder",
		Example:   "  eval \"$(thole shell-init bash)\"\n  thole shell-init fish | source\n  tcd fix-login",
		ValidArgs: []string{"bash", "zsh", "fish"}, Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			shell := append(args, filepath.Base(os.Getenv("SHELL")))[0]
			script, ok := map[string]string{"bash": bashInit, "zsh": zshInit, "fish": fishInit}[shell]
			if !ok {
				return api.Errorf(api.CodeUsage, "there is no script for the shell %q; name bash, zsh or fish", shell)
			}
			_, err := fmt.Print(script)
			return err
		},
	}
}
