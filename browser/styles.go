package browser

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/go-rod/rod/lib/proto"

	"thole/internal/api"
	"thole/internal/secret"
	"thole/internal/text"
)

// Styles answers with an element's box in its frame's viewport, and its computed styles.
func (b *Browser) Styles(ctx context.Context, call api.Call, p api.StylesParams) (api.Content, error) {
	return b.use(ctx, call, needPage, func(t *turn) error {
		el, err := t.resolve(p.Ref)
		if err != nil {
			return err
		}
		object, err := el.invoke(t.ctx, map[string]any{}, "element", el.ref)
		if err != nil {
			return err
		}
		defer el.release(object.ObjectID)
		wanted, _ := json.Marshal(p.Properties) // It is made of strings.
		got, err := proto.RuntimeCallFunctionOn{
			FunctionDeclaration: fmt.Sprintf("function () { return %s(this, %s) }", script("stylesOf", "styles"), wanted),
			ObjectID:            object.ObjectID, ReturnByValue: true,
		}.Call(el.client(t.ctx))
		if err != nil {
			return el.failure(err)
		}
		if got.ExceptionDetails != nil {
			return fmt.Errorf("the page cannot be read: %s", exceptionText(got.ExceptionDetails))
		}
		var lines []string
		for _, line := range got.Result.Value.Arr() {
			lines = append(lines, text.Line(text.Shorten(redactMessage(secret.From(ctx).Text(line.Str())), 300)))
		}
		shown := fit(lines, outlineBudget)
		t.show(shown...)
		if len(shown) < len(lines) {
			t.note("%d more did not fit; ask for fewer properties.", len(lines)-len(shown))
		}
		return nil
	})
}
