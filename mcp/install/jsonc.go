package install

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"thole/internal/api"
)

// An object is a JSON object to be written.
type object = map[string]any

// A document is a JSON file that is edited in place, so that everything else in it keeps its bytes. It may have
// comments and trailing commas. A path is a list of keys.
type document struct {
	root hujson.Value
	// newline is the file's line ending, and unit is one step of its indentation.
	newline, unit string
	err           error
}

// editJSON turns a function that changes a document into a rewrite.
func editJSON(change func(d *document, on bool)) rewrite {
	return func(content []byte, on bool) ([]byte, error) {
		source := content
		if len(bytes.TrimSpace(content)) == 0 {
			source = []byte("{}\n")
		}
		root, err := hujson.Parse(source)
		if err != nil {
			return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
		}
		d := &document{root: root, newline: newlineOf(content), unit: "  "}
		if first := itemsOf(&d.root); len(first) > 0 {
			_, gap := splitGap(*first[0].lead)
			d.unit = cmp.Or(strings.TrimLeft(gap, "\r\n"), d.unit)
		}
		change(d, on)
		switch result := d.root.Pack(); {
		case d.err != nil || bytes.Equal(result, source):
			return content, d.err
		case string(bytes.TrimSpace(result)) == "{}":
			return nil, nil
		default:
			return result, nil
		}
	}
}

// An item is a member of an object or an element of an array. lead is the space and comments before it.
type item struct {
	key   string
	lead  *hujson.Extra
	value *hujson.Value
}

func itemsOf(v *hujson.Value) (items []item) {
	if v == nil {
		return nil
	}
	switch c := v.Value.(type) {
	case *hujson.Object:
		for i := range c.Members {
			m := &c.Members[i]
			items = append(items, item{m.Name.Value.(hujson.Literal).String(), &m.Name.BeforeExtra, &m.Value})
		}
	case *hujson.Array:
		for i := range c.Elements {
			items = append(items, item{"", &c.Elements[i].BeforeExtra, &c.Elements[i]})
		}
	}
	return items
}

// closing returns the space and comments before the end of an object or an array.
func closing(v *hujson.Value) *hujson.Extra {
	if c, ok := v.Value.(*hujson.Object); ok {
		return &c.AfterExtra
	}
	return &v.Value.(*hujson.Array).AfterExtra
}

// splitGap splits the space between two tokens into its comments and the indentation on its last line.
func splitGap(gap hujson.Extra) (comments, indent string) {
	comments = strings.TrimRight(string(gap), " \t")
	if cut, ok := strings.CutSuffix(comments, "\n"); ok {
		comments = strings.TrimSuffix(cut, "\r")
	}
	return comments, string(gap[len(comments):])
}

// at returns the value at a path below v, or nil. If a key appears twice, the later one counts.
func at(v *hujson.Value, path ...string) *hujson.Value {
	for _, key := range path {
		items := itemsOf(v)
		v = nil
		for _, item := range items {
			if item.key == key {
				v = item.value
			}
		}
	}
	return v
}

// stringOf returns the text of a JSON string, and nothing for any other value.
func stringOf(v *hujson.Value) string {
	if v == nil || v.Value.Kind() != '"' {
		return ""
	}
	return v.Value.(hujson.Literal).String()
}

func equal(v *hujson.Value, want any) bool {
	standard := v.Clone()
	standard.Standardize()
	wanted, _ := json.Marshal(want) // It is made of strings and numbers.
	var a, b any
	return json.Unmarshal(standard.Pack(), &a) == nil && json.Unmarshal(wanted, &b) == nil && reflect.DeepEqual(a, b)
}

func (d *document) render(value any, depth int, inline bool) hujson.ValueTrimmed {
	data, _ := api.Marshal(value) // It is made of strings and numbers.
	if !inline {
		var indented bytes.Buffer
		_ = json.Indent(&indented, data, strings.Repeat(d.unit, depth), d.unit)
		data = bytes.ReplaceAll(indented.Bytes(), []byte("\n"), []byte(d.newline))
	}
	parsed, _ := hujson.Parse(data)
	return parsed.Value
}

// add appends an item to the object or array v, which is at the given depth, and formats it like the items before it.
func (d *document) add(v *hujson.Value, depth int, key string, value any) {
	items, end := itemsOf(v), closing(v)
	comments, gap := splitGap(*end)
	inline := len(items) > 0 && !strings.Contains(gap, "\n")
	lead := comments + d.newline + strings.Repeat(d.unit, depth+1)
	if inline {
		lead = comments + " "
	} else if !strings.Contains(gap, "\n") {
		gap = d.newline + strings.Repeat(d.unit, depth)
	}
	*end = hujson.Extra(gap)
	added := hujson.Value{BeforeExtra: hujson.Extra(lead), Value: d.render(value, depth+1, inline)}
	if len(items) > 0 && items[len(items)-1].value.AfterExtra != nil {
		added.AfterExtra = hujson.Extra{} // This is how a trailing comma is kept.
	}
	switch c := v.Value.(type) {
	case *hujson.Array:
		c.Elements = append(c.Elements, added)
	case *hujson.Object:
		name := hujson.Value{BeforeExtra: added.BeforeExtra, Value: hujson.String(key)}
		added.BeforeExtra = hujson.Extra(" ")
		c.Members = append(c.Members, hujson.ObjectMember{Name: name, Value: added})
	}
}

// drop takes the items that match out of v, leaves the comments around them, and says whether there were any.
func drop(v *hujson.Value, match func(item) bool) (dropped bool) {
	for i := len(itemsOf(v)) - 1; i >= 0; i-- {
		items := itemsOf(v)
		if !match(items[i]) {
			continue
		}
		dropped = true
		next := closing(v)
		if i+1 < len(items) {
			next = items[i+1].lead
		} else if i > 0 {
			before := &items[i-1].value.AfterExtra
			if items[i].value.AfterExtra == nil {
				*next, *before = slices.Concat(*before, *next), nil
			} else if *before == nil {
				*before = hujson.Extra{}
			}
		}
		kept, _ := splitGap(*items[i].lead)
		if kept != "" && strings.Contains(kept, "//") && !strings.HasPrefix(strings.TrimLeft(string(*next), " \t\r"), "\n") {
			kept = string(*items[i].lead) // A line comment needs its end of line.
		}
		*next = slices.Concat(hujson.Extra(kept), bytes.TrimSpace(items[i].value.AfterExtra), *next)
		switch c := v.Value.(type) {
		case *hujson.Array:
			c.Elements = slices.Delete(c.Elements, i, i+1)
		case *hujson.Object:
			c.Members = slices.Delete(c.Members, i, i+1)
		}
	}
	if dropped && len(itemsOf(v)) == 0 && len(bytes.TrimSpace(*closing(v))) == 0 {
		*closing(v) = nil
	}
	return dropped
}

// reach returns the object or array at a path, and creates whatever is missing. empty is an empty value of the kind
// that must be at the path.
func (d *document) reach(path []string, empty any) *hujson.Value {
	v := &d.root
	for depth := 0; ; depth++ {
		want, kind := any(object{}), "an object"
		if _, isObject := empty.(object); depth == len(path) && !isObject {
			want, kind = empty, "an array"
		}
		if v.Value.Kind() != d.render(want, 0, true).Kind() {
			d.err = fmt.Errorf("%s is not %s", cmp.Or(strings.Join(path[:depth], "."), "its top"), kind)
			return nil
		}
		if depth == len(path) {
			return v
		}
		if at(v, path[depth]) == nil {
			if depth == len(path)-1 {
				want = empty
			}
			d.add(v, depth, path[depth], want)
		}
		v = at(v, path[depth])
	}
}

// set puts a value at a path, or removes what is there if on is false.
func (d *document) set(on bool, value any, path ...string) {
	parent, key := path[:len(path)-1], path[len(path)-1]
	if !on {
		d.remove(func(i item) bool { return i.key == key }, parent...)
	} else if v := d.reach(parent, object{}); v != nil {
		if old := at(v, key); old == nil {
			d.add(v, len(parent), key, value)
		} else if !equal(old, value) {
			old.Value = d.render(value, len(path), false)
		}
	}
}

// include adds a value to the array at a path, unless the array already has it.
func (d *document) include(value any, path ...string) {
	v := d.reach(path, []any{})
	if v != nil && !slices.ContainsFunc(itemsOf(v), func(i item) bool { return equal(i.value, value) }) {
		d.add(v, len(path), "", value)
	}
}

// remove takes out the items at a path that match, and then the objects and arrays that held nothing else.
func (d *document) remove(match func(item) bool, path ...string) {
	if v := at(&d.root, path...); drop(v, match) && len(path) > 0 && len(itemsOf(v)) == 0 && *closing(v) == nil {
		d.set(false, nil, path...)
	}
}
