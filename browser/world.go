package browser

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"
)

//go:embed page/*.js
var scripts embed.FS

// worldName names the isolated world in which Thole's scripts run.
const worldName = "thole"

// script joins files of the page folder into an expression whose value is the named function.
func script(function string, files ...string) string {
	var all strings.Builder
	for _, name := range files {
		source, err := scripts.ReadFile("page/" + name + ".js")
		if err != nil {
			panic(err)
		}
		all.Write(source)
	}
	return "(() => {\n" + all.String() + "return " + function + ";\n})()"
}

var errChanged = errors.New("the page changed meanwhile; take a browser_snapshot for the present refs")

// A world is Thole's page script in one document of one frame. Chromium calls that an isolated world.
type world struct {
	tab     *tab
	session proto.TargetSessionID
	frame   proto.PageFrameID
	context proto.RuntimeExecutionContextID
	// perform is the script's entry point. Its id is unique across processes, unlike a context's id.
	perform proto.RuntimeRemoteObjectID
	// owner is the frame's element in the document above. It is zero for the top frame.
	owner element

	// spans are the half-open ranges of the refs that were assigned in this document.
	spans [][2]int
}

// An element is a ref and the document that it belongs to.
type element struct {
	*world
	ref int
}

// A remote is a JavaScript object in the page, used as an argument or a result.
type remote struct {
	ObjectID proto.RuntimeRemoteObjectID `json:"objectId,omitempty"`
	Value    json.RawMessage             `json:"value,omitempty"`
	Deep     json.RawMessage             `json:"deepSerializedValue,omitempty"`
}

// worldOf returns the page script in a frame's document, and injects it if necessary.
func (t *turn) worldOf(ctx context.Context, frame proto.PageFrameID, owner element) (*world, error) {
	w := &world{tab: t.tab, session: t.session, frame: frame, owner: owner}
	if owner.world != nil {
		w.session = owner.session
	}
	known := read(t.b, func() *world {
		for _, each := range t.b.targets {
			if string(each.targetID) == string(frame) {
				w.session = each.session
			}
		}
		return t.worlds[frame]
	})
	if known != nil {
		return known, nil
	}
	made, err := proto.PageCreateIsolatedWorld{FrameID: frame, WorldName: worldName}.Call(w.client(ctx))
	if err != nil {
		return nil, w.failure(err)
	}
	w.context = made.ExecutionContextID
	source := script("perform", "dom", "passwords", "roles", "names", "outline", "boxes", "editors", "effects", "actions", "fields", "main")
	ran, err := proto.RuntimeEvaluate{Expression: source, ContextID: w.context}.Call(w.client(ctx))
	if err != nil {
		return nil, w.failure(err)
	}
	if ran.ExceptionDetails != nil {
		return nil, fmt.Errorf("the page cannot be read: %s", exceptionText(ran.ExceptionDetails))
	}
	w.perform = ran.Result.ObjectID
	t.b.locked(func() {
		// A browser pane reads without a turn, so another reader may have injected the script first and
		// assigned refs.
		if first := t.worlds[frame]; first != nil && first.session == w.session && first.context == w.context {
			w = first
		}
		t.worlds[frame] = w
	})
	return w, nil
}

func (w *world) client(ctx context.Context) proto.Client { return w.tab.process.On(ctx, w.session) }

// failure translates an error. If Chromium refused the command, the document is assumed to be gone.
func (w *world) failure(err error) error {
	refusal, ok := errors.AsType[*cdp.Error](err)
	if !ok {
		return err
	}
	if !strings.Contains(refusal.Message, "terminated") {
		w.tab.profile.b.locked(func() {
			if w.tab.worlds[w.frame] == w {
				delete(w.tab.worlds, w.frame)
			}
		})
	}
	return errChanged
}

// invoke runs one of the operations in page/main.js. form holds the protocol's options for returning
// the result.
func (w *world) invoke(ctx context.Context, form map[string]any, operation string, args ...any) (remote, error) {
	arguments := make([]any, 0, len(args)+1)
	for _, arg := range append([]any{operation}, args...) {
		if _, ok := arg.(remote); !ok {
			arg = map[string]any{"value": arg}
		}
		arguments = append(arguments, arg)
	}
	form["functionDeclaration"], form["objectId"] = "function (...args) { return this(...args) }", w.perform
	form["arguments"], form["awaitPromise"] = arguments, true
	data, err := w.tab.process.Call(ctx, string(w.session), "Runtime.callFunctionOn", form)
	if err != nil {
		return remote{}, w.failure(err)
	}
	var got struct {
		Result           remote
		ExceptionDetails *proto.RuntimeExceptionDetails
	}
	if err := json.Unmarshal(data, &got); err != nil {
		return remote{}, err
	}
	switch thrown := got.ExceptionDetails; {
	case thrown == nil:
		return got.Result, nil
	case thrown.Exception != nil && thrown.Exception.Type == proto.RuntimeRemoteObjectTypeString:
		return remote{}, errors.New(thrown.Exception.Value.Str())
	default:
		return remote{}, fmt.Errorf("the page cannot be read: %s", exceptionText(thrown))
	}
}

// call invokes an operation and decodes its JSON result into result, which may be nil.
func (w *world) call(ctx context.Context, result any, operation string, args ...any) error {
	got, err := w.invoke(ctx, map[string]any{"returnByValue": true}, operation, args...)
	if err != nil || result == nil {
		return err
	}
	return json.Unmarshal(got.Value, result)
}

// callNumbering is like call, for an operation that assigns refs. Only one document of a profile does
// that at a time.
func (w *world) callNumbering(ctx context.Context, result any, operation string, args ...any) error {
	p := w.tab.profile
	if p.numbering.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer p.numbering.Release(1)
	var next, known int
	p.b.locked(func() {
		next = p.nextRef
		if len(w.spans) > 0 {
			known = w.spans[len(w.spans)-1][1] - 1
		}
	})
	got := struct {
		Result any
		Next   int
	}{Result: result}
	if err := w.call(ctx, &got, "numbering", append([]any{next, known, operation}, args...)...); err != nil {
		return err
	}
	p.b.locked(func() {
		p.nextRef = got.Next
		if known > 0 && known == next-1 {
			w.spans[len(w.spans)-1][1] = got.Next
		} else if got.Next > next {
			w.spans = append(w.spans, [2]int{next, got.Next})
		}
	})
	return nil
}

// callTop is like call, in the tab's top document.
func (t *turn) callTop(ctx context.Context, result any, operation string, args ...any) error {
	w, err := t.worldOf(ctx, t.topFrame(), element{})
	if err != nil {
		return err
	}
	return w.call(ctx, result, operation, args...)
}

// node returns the DevTools protocol's description of the element.
func (e element) node(ctx context.Context) (*proto.DOMNode, error) {
	object, err := e.invoke(ctx, map[string]any{}, "element", e.ref)
	if err != nil {
		return nil, err
	}
	defer e.release(object.ObjectID)
	described, err := proto.DOMDescribeNode{ObjectID: object.ObjectID}.Call(e.client(ctx))
	if err != nil {
		return nil, e.failure(err)
	}
	return described.Node, nil
}

func (w *world) release(id proto.RuntimeRemoteObjectID) {
	w.tab.process.Post(w.session, proto.RuntimeReleaseObject{ObjectID: id})
}

// writtenRef matches a ref alone, or at the end of an element as the outline writes it.
var writtenRef = regexp.MustCompile(`^[\[@]*e(\d{1,9})\]?$|^(?:[a-z]+ )?(?:".*" )?\[e(\d{1,9})\]$`)

// resolve finds the element that a ref such as e12 stands for, or a name such as `button "Log in"`.
func (t *turn) resolve(ref string) (element, error) {
	ref = strings.TrimSpace(ref)
	// A bare number could be meant as a ref or as a name.
	if strings.Trim(ref, "0123456789") == "" {
		return element{}, fmt.Errorf(`%s is not a ref; give one such as e12, or a role and name such as button "12"`, quoted(ref, 60))
	}
	m := writtenRef.FindStringSubmatch(ref)
	if m == nil {
		named, err := t.refNamed(ref)
		if err != nil {
			return element{}, err
		}
		return t.resolve(named)
	}
	number, _ := strconv.Atoi(m[1] + m[2]) // It has at most nine digits.
	t.b.mu.Lock()
	defer t.b.mu.Unlock()
	for _, w := range t.worlds {
		if slices.ContainsFunc(w.spans, func(span [2]int) bool { return span[0] <= number && number < span[1] }) {
			return element{w, number}, nil
		}
	}
	return element{}, fmt.Errorf("e%d is not on this page; take a browser_snapshot for the present refs", number)
}
