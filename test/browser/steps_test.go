package browser_test

import (
	"fmt"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

const orderForm = `<title>Order</title><h1>Send</h1><label>Name <input id=who></label>
<button onclick="setTimeout(() => out.innerHTML = '<button onclick=&quot;out.textContent = who.value + ` + "`, thanks`" + `&quot;>Confirm</button>', 200)">Send</button>
<button onclick="missing()">Break</button><p id=out></p>`

func TestSteps(t *testing.T) {
	shop := newShop(t)
	shop.Write(".env", "API_TOKEN=tok-4f9a8b7c6d5e4f3a\n")
	site := serve(t, orderForm+"<p>tok-4f9a8b7c6d5e4f3a")
	shop.Thole("consent", "grant", "browser")
	window, agent := shop.Window(), shop.Agent()
	steps := func(all ...args) args { return args{"steps": all} }
	open, name := args{"do": "navigate", "url": site}, args{"do": "type", "ref": "Name", "text": "Ada"}
	click := func(ref string) args { return args{"do": "click", "ref": ref} }

	for want, wrong := range map[string]args{
		"must name another": {"do": "steps"}, `needs the argument "ref"`: {"do": "click"}, "give a string": {"do": "click", "ref": 1},
		"left, right, middle": {"do": "click", "ref": "e1", "button": "top"}, "give text": {"do": "wait_for"}, "or fields": {"do": "type", "ref": "e1"},
	} {
		harness.Contains(t, agent.Fails("browser_steps", steps(open, wrong)), "no step ran, since step 2", want)
	}
	harness.Contains(t, agent.Fails("browser_snapshot", nil), "no page is open")

	page := agent.Call("browser_steps", steps(open, click("Break"), name, click(`button "Send"`), click("Confirm")))
	harness.Contains(t, page, "Step 2: uncaught", "missing is not defined", `heading "Send"`, `"Ada, thanks"`)
	harness.Lacks(t, page, "Confirm", "tok-4f9a")
	if strings.Count(page, "<untrusted>") != 1 || strings.Count(page, "textbox") != 1 {
		t.Errorf("the answer repeats itself:\n%s", page)
	}

	failed := agent.Fails("browser_steps", steps(args{"do": "type", "ref": "textbox", "text": "Bob"}, click("Send"), click("Break")))
	harness.Contains(t, failed, "step 2 (click) failed after step 1 ran, and no later step ran: 2 elements match", `button "Send" [e`, `~ textbox "Name"`)
	harness.Lacks(t, failed, "uncaught")

	for _, scripted := range []args{{"do": "evaluate", "script": "who.value = 'Eve'"}, {"do": "fake", "url": "/", "body": "faked"}} {
		call := agent.Go("browser_steps", steps(name, scripted, click("Break")))
		if request := window.Answer(false); request.Scope != api.ScopeEvaluate {
			t.Errorf("the request is %+v", request)
		}
		harness.Contains(t, call.Fails(), fmt.Sprintf("step 2 (%s) failed after step 1 ran", scripted["do"]))
	}
	shot := agent.Go("browser_steps", steps(args{"do": "screenshot"}, args{"do": "snapshot", "find": "Name"})).Wait()
	if len(shot.Image) == 0 {
		t.Error("the screenshot is missing")
	}
	harness.Contains(t, shot.Text, `value="Ada"`)

	// A quiet call reports errors and failures, and leaves the changes for the next answer.
	quietly := func(all ...args) args { return args{"steps": all, "quiet": true} }
	rename := args{"do": "type", "ref": "Name", "text": "Cy"}
	if answer := agent.Call("browser_steps", quietly(rename, args{"do": "wait_for", "text": "Cy"})); answer != "Done." {
		t.Errorf("the quiet answer is %q", answer)
	}
	broken := agent.Call("browser_steps", quietly(click("Break")))
	harness.Contains(t, broken, "missing is not defined")
	harness.Lacks(t, broken, "Cy")
	harness.Contains(t, agent.Fails("browser_steps", quietly(click("Break"), click("Send"))), "step 2 (click) failed", `value="Cy"`)
}
