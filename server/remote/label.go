package remote

import (
	"encoding/json"
	"reflect"

	"thole/internal/api"
	"thole/internal/text"
)

// maxValues bounds the memory that a message takes once decoded, which for a list of empty objects is far more than its size.
const maxValues = 500_000

// decode is the way in for what a host says: only the declared fields pass, and each is labelled with the host.
func (l *link) decode(data []byte, into any) error {
	if values(data) > maxValues {
		return l.breach("a message with more than %d values", maxValues)
	}
	if err := json.Unmarshal(data, into); err != nil {
		return l.breach("an answer that cannot be read: %.200s", text.Line(err.Error()))
	}
	label(reflect.ValueOf(into), l.name, false)
	return nil
}

// values counts the commas of JSON that are outside its strings.
func values(data []byte) (n int) {
	for i, quoted := 0, false; i < len(data); i++ {
		switch {
		case data[i] == '\\':
			i++
		case data[i] == '"':
			quoted = !quoted
		case data[i] == ',' && !quoted:
			n++
		}
	}
	return n
}

// label sets every Host field within v, whatever the host put there. In the types that editors show as
// they are, it also makes each text one plain line, and each list a list.
func label(v reflect.Value, host string, shown bool) {
	switch v.Kind() {
	case reflect.Pointer:
		label(v.Elem(), host, shown)
	case reflect.String:
		if shown {
			v.SetString(text.Line(v.String()))
		}
	case reflect.Slice:
		if shown && v.IsNil() {
			v.Set(reflect.MakeSlice(v.Type(), 0, 0))
		}
		for i := 0; i < v.Len() && v.Type().Elem().Kind() != reflect.Uint8; i++ {
			label(v.Index(i), host, shown)
		}
	case reflect.Struct:
		switch known := v.Addr().Interface().(type) {
		case *api.Request:
			known.ID, shown = api.OnHost(host, known.ID), true
		case *api.Overview, *api.Session, *api.Pane, *api.Tab, *api.Shown:
			shown = true
		}
		for field, value := range v.Fields() {
			if field.Name == "Host" && value.Kind() == reflect.String {
				value.SetString(host)
			} else if field.IsExported() {
				label(value, host, shown)
			}
		}
	}
}

// plain makes each text within decoded JSON of any shape one plain line.
func plain(v any) any {
	switch v := v.(type) {
	case string:
		return text.Line(v)
	case []any:
		for i := range v {
			v[i] = plain(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = plain(v[key])
		}
	}
	return v
}
