package vscode

// Number evaluates JavaScript about `element`, the first visible element for a selector. It returns 0 if there is none.
func (w *Window) Number(selector, expression string) float64 {
	w.t.Helper()
	return w.eval(`selector => { `+find+`
		const [element] = find(selector);
		return element ? `+expression+` : 0;
	}`, selector).Value.Num()
}
