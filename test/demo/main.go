// Demo shows Thole's main job on a throw-away home: an agent asks what is under the cursor in a real
// Neovim, and the user approves its request from the palette. Then several scripted agents work in
// `thole dashboard`. `make demo` runs it.
package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/term"

	"thole/internal/api"
	"thole/test/demo/shop"
	"thole/test/harness"
	"thole/test/nvim"
)

// screenWidth leaves room for the margin of [printScreen] in a terminal of 80 columns.
const screenWidth = 76

func main() { os.Exit(harness.Perform(demo)) }

func demo(t harness.T) {
	project := harness.New(t).Repo("shop", map[string]string{"cart.lua": shop.Cart})
	step("Neovim opens a sample project, and the cursor goes into a function.")
	editor := nvim.Start(t, nvim.Options{Dir: project.Dir, Env: project.Env, Thole: filepath.Join(harness.Bin(t), "thole"), Args: []string{"cart.lua"}})
	editor.Resize(screenWidth, 14)
	editor.Type("gg7Gfp")
	agent := project.Agent()
	agent.AwaitFile("the cursor to be reported", func(f api.File) bool { return f.Line == 7 && f.Symbol != nil })
	printScreen(editor.Screen())

	step(`You ask the agent: "Why is the function under my cursor wrong?" It calls, over ` + "`thole mcp`:")
	file := harness.Decode[api.Info](t, answer(t, ask(agent, "session_info", harness.Args{}))).Screen.File
	fmt.Printf("\nSo it knows that you are in the %s %s, at %s:%d.\n", file.Symbol.Kind, file.Symbol.Name, file.Path, file.Line)

	step("The agent wants to name the session after the work. That needs your permission.")
	rename := ask(agent, "session_rename", harness.Args{"name": "fix-cart-total"})
	printScreen(editor.Await("asks to control this session"))

	step("You run :Thole and pick Approve permission. The call goes through:")
	editor.Palette("Approve permission")
	answer(t, rename)
	fmt.Printf("\nThe session is now called %s.\n", agent.Info().Name)

	if invite("Your turn. Try :Thole for the palette, :Thole new for a pane, and in it `thole session info`.", ":qa! goes on with the demo. Press Enter to go into Neovim.") {
		harness.Must(t, editor.Attach().Run())
	}
	editor.Close()
	showDashboard(t)
}

func showDashboard(t harness.T) {
	step("Without an editor: five scripted agents start, each in a worktree of its own, and you run `thole dashboard`.")
	project := shop.New(t)
	shop.StartFive(project)
	dashboard := shop.Dashboard(project, screenWidth, 24)
	printScreen(dashboard.Await("4 need you · 1 working"))
	if invite("Your turn. Try a to answer, Enter and Ctrl-\\ to go into an agent and back, d for a diff and L to land.", "q ends the demo and removes its files. Press Enter to go into the dashboard.") {
		harness.Must(t, dashboard.Attach().Run())
	}
}

// invite reports whether a user is at the terminal, and has pressed Enter.
func invite(things, prompt string) bool {
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())) {
		return false
	}
	step(things)
	fmt.Print(prompt, " ")
	_, err := bufio.NewReader(os.Stdin).ReadString('\n')
	return err == nil
}

func step(text string) { fmt.Printf("\n== %s\n\n", text) }

func printScreen(screen string) {
	for line := range strings.Lines(screen) {
		fmt.Print("   │", line)
	}
}

func ask(agent *harness.Agent, tool string, args harness.Args) harness.Pending {
	encoded, _ := json.Marshal(args)
	fmt.Printf("-> %s %s\n", tool, encoded)
	return agent.Go(tool, args)
}

func answer(t harness.T, call harness.Pending) string {
	text := call.Succeeds()
	var indented bytes.Buffer
	harness.Must(t, json.Indent(&indented, []byte(text), "   ", "  "))
	fmt.Println("<-", indented.String())
	return text
}
