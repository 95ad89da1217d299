package caseless

import "os/exec"

// command uses dir as it is, since a Mac's disk ignores case unless it was formatted otherwise.
func command(dir string, env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = within(dir, env)
	return cmd
}
