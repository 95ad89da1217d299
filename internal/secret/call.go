package secret

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	"thole/internal/api"
)

type contextKey struct{}

// Run runs an agent's call, and masks all that goes back to the agent: the result, the error and the stream.
func (x *Index) Run(ctx context.Context, call api.Call, operation func(context.Context, api.Call) (any, error)) (any, error) {
	masker := func() *Masker { return x.For(call.Session) }
	// An operation masks a program's output itself, with [From]. The rest is masked without a new search for secret files.
	quick := func() *Masker { return x.since(call.Session, time.Time{}) }
	send := call.Stream
	stdout := NewStream(masker, func(p []byte, next int64) error { return send(api.RunChunk{Stdout: p, Next: next}) })
	stderr := NewStream(masker, func(p []byte, next int64) error { return send(api.RunChunk{Stderr: p, Next: next}) })
	defer stdout.Stop()
	defer stderr.Stop()
	if send != nil {
		call.Stream = func(v any) error {
			switch chunk, _ := v.(api.RunChunk); {
			case len(chunk.Stdout) > 0:
				return stdout.Add(chunk.Stdout, chunk.Next)
			case len(chunk.Stderr) > 0:
				return stderr.Add(chunk.Stderr, chunk.Next)
			}
			return send(maskAnswer(v, quick))
		}
	}
	result, err := operation(context.WithValue(ctx, contextKey{}, masker), call)
	if err == nil {
		err = errors.Join(stdout.Flush(), stderr.Flush())
	}
	if err != nil {
		if masked := quick().Text(err.Error()); masked != err.Error() {
			err = &api.Error{Code: api.CodeOf(err), Message: masked}
		}
	}
	return maskAnswer(result, quick), err
}

// From returns a call's current masker, which is nil if the caller is the user. An operation uses it before
// it searches or cuts output. It looks at the files, so call it with no lock held, and after reading the
// output: the program may just have written a new value to a file.
func From(ctx context.Context) *Masker {
	if masker, ok := ctx.Value(contextKey{}).(func() *Masker); ok {
		return masker()
	}
	return nil
}

// maskAnswer returns a copy of a wire value with its text masked. Every field is masked unless it is listed
// as an exception, so a newly added field is safe by default.
func maskAnswer(answer any, masker func() *Masker) any {
	switch answer.(type) {
	case nil, api.ServerLog: // A server's log is masked as it is read.
		return answer
	}
	masked := reflect.New(reflect.TypeOf(answer)).Elem()
	masked.Set(reflect.ValueOf(answer))
	maskValue(masked, "", sync.OnceValue(masker))
	return masked.Interface()
}

// isSource reports whether a type holds source text, which is not masked because an agent would write the mask into the file.
func isSource(t reflect.Type) bool {
	switch t {
	case reflect.TypeFor[api.File](), reflect.TypeFor[api.BufferText](), reflect.TypeFor[api.Problems](), reflect.TypeFor[api.Lookup]():
		return true
	}
	return false
}

// maskValue changes v, and replaces what v points to with copies, since the operation may still use the originals.
func maskValue(v reflect.Value, field string, masker func() *Masker) {
	switch field {
	case "Name", "Task", "Needs", "Session", "Project", "Workspace", "Branch", "Host", "Agent", "Conversation", "Commit", "Key",
		"Dir", "SessionDir", "Cwd", "Worktree", "Path", "File", "OpenFiles", "Source", "Address", "MIME", "Script",
		"Kind", "State", "Editor":
		return // An agent passes these back to name things, or they are source text or fixed words.
	case "Positions", "LineNumbers":
		return // These are long lists of numbers.
	}
	switch v.Kind() {
	case reflect.String:
		switch {
		case v.Len() < minValue || v.Type() != reflect.TypeFor[string]():
		case field == "Title" || field == "Message" || field == "URL":
			v.SetString(masker().Shortened(v.String()))
		default:
			v.SetString(masker().Text(v.String()))
		}
	case reflect.Struct:
		for i := 0; i < v.NumField() && !isSource(v.Type()); i++ {
			if v.Field(i).CanSet() {
				maskValue(v.Field(i), v.Type().Field(i).Name, masker)
			}
		}
	case reflect.Slice:
		if v.Len() > 0 && v.Type().Elem().Kind() != reflect.Uint8 {
			v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
			for i := range v.Len() {
				maskValue(v.Index(i), field, masker)
			}
		}
	case reflect.Pointer, reflect.Interface:
		if v.IsNil() {
			return
		}
		inner := reflect.New(v.Elem().Type())
		inner.Elem().Set(v.Elem())
		maskValue(inner.Elem(), field, masker)
		if v.Kind() == reflect.Interface {
			inner = inner.Elem()
		}
		v.Set(inner)
	}
}
