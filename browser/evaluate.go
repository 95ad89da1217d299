package browser

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"thole/internal/api"
	"thole/internal/secret"
	"thole/internal/text"
)

const (
	promiseLimit = 30 * time.Second
	// scriptGroup names the objects of one evaluation, which are released together.
	scriptGroup = "evaluate"
)

// Evaluate runs the caller's script alongside the page's own scripts, and answers with the result as
// JSON. Given a ref, the script runs in that element's frame and can use the element as `element`.
func (b *Browser) Evaluate(ctx context.Context, call api.Call, p api.EvaluateParams) (api.Content, error) {
	source := strings.TrimSpace(p.Script)
	if source == "" {
		return api.Content{}, api.Errorf(api.CodeUsage, "give a script, such as document.title")
	}
	return b.use(ctx, call, needInput, func(t *turn) error {
		ctx, cancel := context.WithTimeoutCause(t.ctx, promiseLimit, fmt.Errorf("the script had no result after %v; it may await something that never comes", promiseLimit))
		defer cancel()
		result, err := t.evaluate(ctx, source, p.Ref)
		if refusal, ok := errors.AsType[*cdp.Error](err); ok {
			return fmt.Errorf("the script did not finish: %s", refusal.Message)
		} else if err != nil {
			return err
		}
		result = secret.From(ctx).Part(result, false, len(result) > outlineBudget)
		t.show(text.Head(result, outlineBudget))
		if len(result) > outlineBudget {
			t.note("The result is cut at %d bytes; return a smaller part of it.", outlineBudget)
		}
		return nil
	})
}

func (t *turn) evaluate(ctx context.Context, source, ref string) (string, error) {
	show := script("present", "present")
	if ref != "" {
		el, err := t.resolve(ref)
		if err != nil {
			return "", err
		}
		node, err := el.node(ctx)
		if err != nil {
			return "", err
		}
		defer t.process.Post(el.session, proto.RuntimeReleaseObjectGroup{ObjectGroup: scriptGroup})
		inPage, err := proto.DOMResolveNode{BackendNodeID: node.BackendNodeID, ObjectGroup: scriptGroup}.Call(el.client(ctx))
		if err != nil {
			return "", err
		}
		body := fmt.Sprintf("const element = this; return %s((\n%s\n), element)", show, strings.TrimSuffix(source, ";"))
		return t.runOn(el.client(ctx), inPage.Object.ObjectID, body)
	}
	// As in the DevTools console, braces mean an object rather than a block, and statements and await
	// are allowed.
	if strings.HasPrefix(source, "{") && strings.HasSuffix(source, "}") {
		source = "(" + source + ")"
	}
	client := t.process.On(ctx, t.session)
	defer t.process.Post(t.session, proto.RuntimeReleaseObjectGroup{ObjectGroup: scriptGroup})
	got, err := proto.RuntimeEvaluate{Expression: source, ReplMode: true, UserGesture: true, ObjectGroup: scriptGroup}.Call(client)
	switch {
	case err != nil:
		return "", err
	case got.ExceptionDetails != nil:
		return "", t.thrown(got.ExceptionDetails)
	case got.Result.Type == proto.RuntimeRemoteObjectTypeString:
		return quoted(got.Result.Value.Str(), 2*outlineBudget), nil
	case got.Result.ObjectID == "":
		return objectText(got.Result), nil
	}
	return t.runOn(client, got.Result.ObjectID, "return "+show+"(this)")
}

// runOn runs a function body that returns a string, with `this` set to the object.
func (t *turn) runOn(client proto.Client, object proto.RuntimeRemoteObjectID, body string) (string, error) {
	got, err := proto.RuntimeCallFunctionOn{
		FunctionDeclaration: "async function () {" + body + "}", ObjectID: object, AwaitPromise: true, UserGesture: true,
	}.Call(client)
	if err != nil {
		return "", err
	}
	if got.ExceptionDetails != nil {
		return "", t.thrown(got.ExceptionDetails)
	}
	return got.Result.Value.Str(), nil
}

func (t *turn) thrown(d *proto.RuntimeExceptionDetails) error {
	t.show(quoted(exceptionText(d), messageLimit))
	return errors.New("the script threw")
}
