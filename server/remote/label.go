package remote

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/text"
)

// maxValues limits the memory that a decoded message takes. A list of empty objects takes far more than its size as JSON.
const maxValues = 500_000

// decode decodes everything that a host sends. Only the declared fields are kept, and the result is labelled with the host's name.
func (l *link) decode(data []byte, into any) error {
	if values(data) > maxValues {
		return l.violation("a message with more than %d values", maxValues)
	}
	if err := json.Unmarshal(data, into); err != nil {
		return l.violation("an answer that cannot be read: %.200s", text.Line(err.Error()))
	}
	l.label(reflect.ValueOf(into), false)
	return nil
}

// values estimates the number of values in JSON, by counting the commas outside strings.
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

// label sets every Host field within v, whatever the host put there. In the types that editors show directly,
// it also makes each string one plain line, and replaces each nil slice with an empty one.
func (l *link) label(v reflect.Value, shown bool) {
	switch v.Kind() {
	case reflect.Pointer:
		l.label(v.Elem(), shown)
	case reflect.String:
		if shown {
			v.SetString(text.Line(v.String()))
		}
	case reflect.Slice:
		if shown && v.IsNil() {
			v.Set(reflect.MakeSlice(v.Type(), 0, 0))
		}
		for i := 0; i < v.Len() && v.Type().Elem().Kind() != reflect.Uint8; i++ {
			l.label(v.Index(i), shown)
		}
	case reflect.Struct:
		switch known := v.Addr().Interface().(type) {
		case *api.Request:
			known.ID, shown = api.OnHost(l.name, known.ID), true
		case *api.Overview, *api.Session, *api.Pane, *api.Tab, *api.Shown:
			shown = true
		case *api.AskText:
			*known = known.Escaped(text.Line, text.Lines)
		case *api.PaneClient:
			known.PID = l.attachedPID(known.PID)
		}
		for field, value := range v.Fields() {
			if field.Name == "Host" && value.Kind() == reflect.String {
				value.SetString(l.name)
			} else if field.IsExported() {
				l.label(value, shown)
			}
		}
	}
}

// attachedPID returns 0 unless the process is a local terminal that is attached through this link. Editors identify
// their terminals by process id, and would otherwise mistake an unrelated terminal for the host's pane.
func (l *link) attachedPID(claimed int) int {
	for _, pid := range l.attached.Range {
		if pid == claimed {
			return claimed
		}
	}
	return 0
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

// trimmed cuts a JSON object down to maxEventData by dropping its largest fields. The small fields, such as ids, matter
// most.
func trimmed(data []byte) []byte {
	var fields map[string]json.RawMessage
	if len(data) <= maxEventData {
		return data
	} else if json.Unmarshal(data, &fields) != nil {
		return nil
	}
	size := func(key string) int { return len(key) + len(`"":,`) + len(fields[key]) }
	room := maxEventData
	for _, key := range slices.SortedFunc(maps.Keys(fields), func(a, b string) int { return size(a) - size(b) }) {
		room -= size(key)
		if room < 0 {
			delete(fields, key)
		}
	}
	data, _ = json.Marshal(fields)
	return data
}

// eventData labels an event's data. It returns nil for data that is not an object.
func (l *link) eventData(kind api.EventType, data []byte) any {
	var fields map[string]any
	data = trimmed(data)
	if json.Unmarshal(data, &fields) != nil || fields == nil {
		return nil
	}
	if strings.HasPrefix(string(kind), "pane.") {
		var pane api.Pane
		_ = json.Unmarshal(data, &pane) // A field of another type stays zero.
		l.label(reflect.ValueOf(&pane), false)
		return pane
	}
	if id, ok := fields["id"].(string); ok && (kind == api.EventApprovalAsked || kind == api.EventApprovalEnded) {
		fields["id"] = api.OnHost(l.name, id)
	}
	fields["host"] = l.name
	return plain(fields)
}
