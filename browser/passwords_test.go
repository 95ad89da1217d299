package browser

import (
	"strings"
	"testing"

	"thole/internal/api"
)

func TestPasswordsAreHiddenInAddresses(t *testing.T) {
	known := passwords{"admin": true, "a b:c*~": true, "x:y": true, "1+1": true}
	for given, want := range map[string]string{
		"/admin?f1=ada&f2=admin#top":      "/admin?f1=ada&f2=***#top",
		"/in?q=administrator":             "/in?q=administrator",
		"/in?f=a+b%3Ac*%7E; use":          "/in?f=***; use",
		"at /in?f=admin:3:14 in pay":      "at /in?f=***:3:14 in pay",
		`"/#/in?f=x:y&g=1+1"`:             `"/#/in?f=***&g=***"`,
		`button "Who is admin?" value=""`: `button "Who is admin?" value=""`,
	} {
		if got := known.hideInAddresses(given); got != want {
			t.Errorf("%s became %s, want %s", given, got, want)
		}
	}
}

func TestAPasswordSentByGETIsNotShown(t *testing.T) {
	for name, field := range map[string]string{"password": `type="password"`, "dots": `type="search" style="-webkit-text-security:disc"`} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t)
			a.serve("/in", `<a href="">Again</a><a href="/file?access_token=hunter3&page=2">File</a><script>throw new Error("no route for " + location.search)</script>`)
			page := a.open(`<form action="/in"><input name="f1" value="ada"><input name="f2" aria-label="Word" ` + field + `><button></button></form>`)
			do(a, a.b.Type, api.TypeParams{Ref: page.ref("Word"), Text: new("hunter 2*~!"), Submit: true}).
				has(`page "" /in?f1=ada&f2=***`, "-> /in?f1=ada&f2=***", "access_token=***&page=2", "no route for ?f1=ada&f2=***", "f2=***:1:").lacks("hunter")
			do(a, a.b.Tabs, api.TabsParams{Action: "list"}).has("f2=***")
			refused(a, a.b.WaitFor, api.WaitForParams{URL: "f2=h", TimeoutSeconds: 0.01})
			do(a, a.b.Snapshot, api.SnapshotParams{Find: "f2=h"}).has("None of the")
			_, seen := a.b.Uncaught(a.call.Session.ID)
			p := a.b.profileOf(a.call.Session)
			kept := read(a.b, func() []string { return []string{p.shown.URL, p.lastURL} })
			reply{t, api.Content{Text: strings.Join(append(seen, kept...), "\n")}}.has("no route").lacks("hunter")
		})
	}
}

func TestLoggedSecretsAreMaskedByTheirValues(t *testing.T) {
	a := newAgent(t)
	page := a.open(`<input type="password" id="word" value="hunter22"><button onclick="document.cookie = 'visit=c00kie-value'; localStorage.me = 'st0red-value';
console.log('login', 'ada', word.value); console.error('state', document.cookie, [localStorage.me])">Log in</button>`)
	a.click(page.ref("Log in")).has(`"state visit=*** [***]"`)
	do(a, a.b.Console, api.ConsoleParams{}).has(`"login ada ***"`)
}

func TestCredentialsInXMLAreMasked(t *testing.T) {
	const body = `<user><name>Ada</name><w:Password type="text">a b</w:Password><token><![CDATA[c]]></token><secret />kept</user>`
	want := `<user><name>Ada</name><w:Password type="text">***</w:Password><token>***</token><secret />kept</user>`
	if got := redact(body); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
