package browser

import (
	"strings"
	"testing"

	"thole/internal/api"
)

func TestTypingIsReadBack(t *testing.T) {
	const (
		letter = `<div contenteditable aria-label="It"><p>Dear all,</p><p>See you <b>soon</b></p></div>`
		phone  = `<input aria-label="It" oninput="value = value.replace(/\D/g, '').replace(/(\d{3})(\d+)/, '($1) $2')">`
	)
	rewrites := func(to string) string { return `<input aria-label="It" onkeyup="value = '` + to + `'">` }
	a := newAgent(t)
	for name, c := range map[string]struct {
		html, text     string
		appends, fails bool
		want           string
	}{
		"two lines":            {html: letter, text: "Hello team,\nThanks a lot", want: `value="Hello team,\nThanks a lot"`},
		"CRLF and blank lines": {html: letter, text: "a\r\n\r\n  <b>", want: `value="a\n\n  <b>"`},
		"emoji and CJK":        {html: letter, text: "你好 👩‍👩‍👧\nこんにちは😀", want: `👧\nこんにちは😀"`},
		"emptied":              {html: letter, want: "editable\n"},
		"appended lines":       {html: letter, text: "!\nAda", appends: true, want: `value="Dear all,\nSee you soon!\nAda"`},
		"plain text only":      {html: `<p contenteditable="plaintext-only" aria-label="It">old</p>`, text: "a\nb", want: `value="a\nb"`},
		"design mode":          {html: `<body aria-label="It">old<script>document.designMode = "on"</script>`, text: "a\nb", want: `value="a\nb"`},
		"no pasting":           {html: `<p contenteditable aria-label="It" onpaste="return false">old</p>`, text: "f(x)", want: `value="f(x)"`},
		"appended to an email": {html: `<input type="email" aria-label="It" value="ada@">`, text: "example.com", appends: true, want: `value="ada@example.com"`},
		"appended to a number": {html: `<input type="number" aria-label="It" value="1">`, text: ".5", appends: true, want: `value="1.5"`},
		"appended to lines":    {html: "<textarea aria-label=It>a\nb</textarea>", text: "c", appends: true, want: `value="a\nbc"`},
		"mask":                 {html: phone, text: "555-1234", want: "reformatted"},
		"mask of keys":         {html: `<input aria-label="It" onbeforeinput="return false" onkeydown="value += event.key">`, text: "123", want: `value="123"`},
		"mask drops letters":   {html: phone, text: "55x", fails: true, want: `but "55"`},
		"mask drops the sign":  {html: phone, text: "-5", fails: true, want: `but "5"`},
		"mask drops the point": {html: phone, text: "1.5", fails: true, want: `but "15"`},
		"dialling code":        {html: rewrites("+7 (912) 345"), text: "912345", want: "reformatted"},
		"prefix":               {html: rewrites("SKU-ab-123"), text: "ab123", want: "reformatted"},
		"padded date":          {html: rewrites("01.02.30"), text: "1.2.30", want: "reformatted"},
		"money":                {html: rewrites("$1,200.00 USD"), text: "1200", want: "reformatted"},
		"money with cents":     {html: rewrites("1,200.50"), text: "1200.5", want: "reformatted"},
		"taken as cents":       {html: rewrites("$0.12"), text: "12", fails: true, want: `but "$0.12"`},
		"zeros taken as cents": {html: rewrites("12.00"), text: "1200", fails: true, want: `but "12.00"`},
		"raised to a minimum":  {html: rewrites("10"), text: "1", fails: true, want: `but "10"`},
		"old text kept":        {html: rewrites("HelloBob"), text: "Bob", fails: true, want: `but "HelloBob"`},
		"spaces lost":          {html: `<p contenteditable aria-label="It" oninput="textContent = 'ab.'"></p>`, text: "a b.", want: "reformatted"},
		"rendered anew":        {html: `<p oninput="innerHTML = innerHTML"><input aria-label="It" value="old">`, text: "new", fails: true, want: `but "old"`},
		"no tags":              {html: `<div><p>red or blue <input aria-label="It" oninput="value = ''"></div>`, text: "red, blue", fails: true, want: `but ""`},
		"maxlength":            {html: `<input aria-label="It" maxlength="8">`, text: "abcdefghij", fails: true, want: `but "abcdefgh"; it takes at most 8`},
		"controlled":           {html: `<input aria-label="It" value="10" oninput="queueMicrotask(() => value = 10)">`, text: "1", fails: true, want: `but "10"`},
		"reset in a frame":     {html: `<input aria-label="It" oninput="requestAnimationFrame(() => value = '')">`, text: "é", fails: true, want: `but ""`},
		"date":                 {html: `<input type="date" aria-label="It" onchange="value = '2030-01-01'">`, text: "2031-01-01", fails: true, want: `but "2030-01-01"`},
		"lines run together":   {html: `<p contenteditable aria-label="It" onpaste="textContent = 'a b'; return false"></p>`, text: "a\nb", fails: true, want: `but "a b"`},
		"indented":             {html: `<pre contenteditable aria-label="It" onpaste="textContent = 'a\n  b'; return false"> </pre>`, text: "a\nb", fails: true, want: `but "a\n  b"`},
		"password":             {html: `<input type="password" aria-label="It" maxlength="7">`, text: "hunter22", fails: true, want: "was typed; it takes at most 7"},
		"tags": {
			html: `<div><p id="tags"></p><input aria-label="It" onkeydown="if (event.key === ',') { tags.append(value); value = ''; return false }"></div>`,
			text: "bug,", want: "split the text",
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := *a
			a.T = t
			p := api.TypeParams{Ref: a.open(c.html).ref("It"), Text: &c.text, Append: c.appends}
			if c.fails {
				refused(&a, a.b.Type, p).has("does not hold the text", c.want).lacks("hunter")
			} else {
				do(&a, a.b.Type, p).has(c.want)
			}
		})
	}
}

func TestAFormWithAWrongFieldIsNotSubmitted(t *testing.T) {
	a := newAgent(t)
	page := a.open(`<form onsubmit="document.title = 'sent'; return false"><input aria-label="Name" maxlength="9"><input aria-label="City"><button></button></form>`)
	fields := []api.FieldText{{Ref: page.ref("Name"), Text: strings.Repeat("n", 10)}, {Ref: page.ref("City"), Text: "Oslo"}}
	refused(a, a.b.Type, api.TypeParams{Fields: fields, Submit: true}).has(`Enter was not pressed, since textbox "Name"`, `value="Oslo"`).lacks("sent")
}

func TestAFormThatValidationStopsSaysSo(t *testing.T) {
	a := newAgent(t)
	page := a.open(`<form onsubmit="return false"><input aria-label="Mail" type="email" required><button>Send</button></form>`)
	mail := page.ref("Mail")
	stopped := mail + " is invalid, so the form was not submitted."
	a.click(page.ref("Send")).has(stopped)
	do(a, a.b.Type, api.TypeParams{Ref: mail, Text: new("ada"), Submit: true}).has(stopped)
	do(a, a.b.Press, api.PressParams{Key: "Enter"}).has(stopped)
	do(a, a.b.Type, api.TypeParams{Ref: mail, Text: new("ada@example.com"), Submit: true}).lacks("not submitted")
}
