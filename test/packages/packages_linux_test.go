// Package packages installs what `make dist` packs, in a home that has no other Thole, and tries its
// main features.
package packages

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"thole/extensions/nvim"
	"thole/internal/api"
	"thole/test/harness"
	neovim "thole/test/nvim"
	"thole/test/vscode"
)

const cart = "local function total(items)\n  return #items\nend\n"

// newShop makes a project in a home whose PATH, also in the login shell, has ~/.local/bin and not the checkout's programs.
func newShop(t *testing.T) *harness.Home {
	t.Parallel()
	h := harness.New(t)
	path := "PATH=" + h.Path("home/.local/bin") + ":" + os.Getenv("PATH")
	h.Write("home/.profile", "export '"+path+"'\n")
	return h.With(path).Repo("shop", map[string]string{"cart.lua": cart})
}

// mainJob has an agent, on the installed program, find the cursor and get an approval.
func mainJob(shop *harness.Home, thole string, approve func()) {
	agent := shop.AgentOn(shop.Command(thole, "mcp"), "claude-code", harness.Args{})
	file := agent.AwaitFile("the cursor", func(f api.File) bool { return f.Path == "cart.lua" && f.Line == 2 })
	harness.Contains(shop.T, file.Excerpt, "return #items")
	rename := agent.Go("session_rename", harness.Args{"name": "fix-total"})
	approve()
	harness.Contains(shop.T, rename.Succeeds(), "fix-total")
	daemon, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", harness.MustCall(shop, api.DaemonStatus, api.None{}).PID))
	harness.Must(shop.T, err)
	harness.Contains(shop.T, daemon, shop.Root+"/home/")
}

func inNeovim(shop *harness.Home, thole string) {
	editor := neovim.Start(shop.T, neovim.Options{Dir: shop.Dir, Env: shop.Env, Args: []string{"+2", "cart.lua"}})
	mainJob(shop, thole, func() {
		editor.Await("asks to control this session")
		editor.Palette("Approve permission")
	})
}

// recipe returns the example on the manual's first page that contains a word.
func recipe(h *harness.Home, word string) string {
	for _, block := range regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(h.Read(harness.Root()+"/docs/getting-started.md"), -1) {
		if strings.Contains(block[1], word) {
			return block[1]
		}
	}
	h.T.Fatalf("the manual has no example with %s", word)
	return ""
}

func TestPackages(t *testing.T) {
	harness.Bin(t)
	dist, platform := t.TempDir(), runtime.GOOS+"_"+runtime.GOARCH
	pack := exec.Command("scripts/dist", dist, platform)
	pack.Dir, pack.Env = harness.Root(), append(os.Environ(), "TRIMPATH=false")
	if out, err := pack.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	unpack := func(shop *harness.Home) (thole string) {
		shop.In(dist).MustExec("sh", "-ec", recipe(shop, "tar -x"))
		return shop.Root + "/home/.local/bin/thole"
	}

	t.Run("archive", func(t *testing.T) {
		shop := newShop(t)
		shop.In(dist).MustExec("sha256sum", "--check", "checksums.txt")
		thole := unpack(shop)
		shop.MustExec(thole, "install", "nvim")
		inNeovim(shop, thole)
	})

	t.Run("plugin manager", func(t *testing.T) {
		shop := newShop(t)
		harness.Must(t, os.CopyFS(shop.Root+"/origin/thole/extensions/nvim", nvim.Plugin))
		origin := shop.Repo(shop.Root+"/origin/thole", nil)
		shop.Write(shop.Root+"/home/.config/nvim/init.lua", strings.Replace(recipe(shop, "vim.pack.add"), "REPOSITORY", "file://"+origin.Dir, 1))
		inNeovim(shop, unpack(shop))
	})

	t.Run("extension alone", func(t *testing.T) {
		shop := newShop(t)
		server := vscode.StartWith(shop, filepath.Join(dist, "thole_"+api.Version+"_"+platform+".vsix"))
		window := server.Open(t, shop.Dir)
		window.Click(vscode.Notification+" .monaco-button", "Install shell command")
		window.Await(vscode.Notification, "The thole command is in")
		window.OpenFile("cart.lua")
		window.GoTo(2, 3)
		thole := shop.Root + "/home/.local/bin/thole"
		mainJob(shop, thole, func() {
			window.Await(vscode.StatusBar, "asks to control this session")
			window.Palette("Thole: Approve permission")
		})

		// An update of the extension removes its folder.
		harness.Must(t, os.RemoveAll(server.Home.Path("extensions")))
		shop.MustExec(thole, "daemon", "restart")
		harness.Contains(t, shop.MustExec(thole, "session", "list"), "fix-total")
	})
}
