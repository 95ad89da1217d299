package bench

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"thole/test/harness"
)

// roleVariable makes the benchmark program act as one of the roles instead of running benchmarks.
const roleVariable = "THOLE_BENCH_ROLE"

var roles = map[string]func(){"echo": serveEcho}

func serveEcho() {
	s := server.NewMCPServer("echo", "1")
	s.AddTool(mcp.NewTool("echo"), func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText(r.GetString("text", "")), nil
	})
	_ = server.ServeStdio(s)
}

// compareWithEcho adds a row for the agent's session_info beside the round trip of a bare mcp-go server.
func compareWithEcho(h *harness.Home, measure string, agent *harness.Agent) {
	self, err := os.Executable()
	harness.Must(h.T, err)
	echo := h.AgentOn(h.With(roleVariable+"=echo").Command(self), "bench", harness.Args{})
	times := race(2000,
		func() { agent.Call("session_info", nil) },
		func() { echo.Call("echo", harness.Args{"text": "hello"}) })
	compare(measure, "ms", times[0], "mcp-go echo", times[1], atMost(4))
}

func BenchmarkSessionInfo(b *testing.B) {
	for _, lines := range []int{100, 50_000} {
		var source strings.Builder
		for i := range lines {
			fmt.Fprintf(&source, "\ttotal%d := price(items[%d]) * rate // in cents\n", i, i)
		}
		shop := harness.New(b).Repo("shop", map[string]string{"cart/total.go": source.String()})
		window := shop.Window()
		window.Open("cart/total.go", source.String(), false)
		window.Move("cart/total.go", lines/2, 8)
		agent := shop.Agent()
		harness.Contains(b, agent.Call("session_info", nil), fmt.Sprintf("total%d :=", lines/2))
		compareWithEcho(shop, fmt.Sprintf("`session_info`, %d-line buffer", lines), agent)
	}
}
