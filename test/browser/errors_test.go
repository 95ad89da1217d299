package browser_test

import (
	"os"
	"path/filepath"
	"testing"

	"thole/test/harness"
)

// TestAnErrorBeforeARedirectInNext covers webpack, whose modules are strings for eval and have no address to load.
func TestAnErrorBeforeARedirectInNext(t *testing.T) {
	shop := newShop(t)
	harness.Must(t, os.Symlink(filepath.Join(harness.Root(), "test/projects/node_modules"), shop.Path("node_modules")))
	// Next.js asks the registry for its latest version.
	shop.Write("offline.cjs", `globalThis.fetch = async () => { throw new Error("offline"); };`)
	shop.Write("thole.toml", `[servers.web]
command = "NEXT_TELEMETRY_DISABLED=1 NODE_OPTIONS=--require=./offline.cjs node_modules/.bin/next dev --hostname 127.0.0.1 --port $PORT"`)
	shop.Write("app/layout.jsx", `export default function Layout({ children }) { return <html><body>{children}</body></html>; }`)
	shop.Write("app/login/page.jsx", `export default function Login() { return <h1>Sign in</h1>; }`)
	shop.Write("app/page.jsx", `"use client";
import { useEffect, useState } from "react";

function pay() {
  location.href = "/login";
  throw new Error("not signed in");
}

export default function Cart() {
  const [ready, setReady] = useState(false);
  useEffect(() => setReady(true), []);
  return ready && <button onClick={pay}>Pay</button>;
}`)
	shop.Thole("consent", "grant", "browser")
	shop.Thole("server", "start", "web")
	agent := shop.Agent()
	agent.Call("browser_navigate", args{"url": "/"})
	agent.Call("browser_wait_for", args{"text": "Pay", "timeout_seconds": 60})
	answer := agent.Call("browser_click", args{"ref": refOf(t, agent.Call("browser_snapshot", nil), "Pay")})
	harness.Contains(t, answer, "Sign in", "not signed in", "at app/page.jsx:6:")
}
