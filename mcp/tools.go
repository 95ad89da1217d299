package mcp

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"thole/internal/api"
)

// Tools returns the table of tools.
func Tools() []Tool {
	return slices.Concat(
		sessionTools(),
		editorTools(),
		shareTools(),
		serverTools(),
		taskTools(),
		browserTools(),
		frontEndTools(),
		[]Tool{stepsTool()},
	)
}

// Vetted returns the names of the tools that an agent need not ask its user about: each only reads, or
// waits for Thole's own approval. task_run is left out, because in a trusted project it runs code without asking.
func Vetted() (names []string) {
	for _, t := range Tools() {
		if t.Method != string(api.TaskRun) {
			names = append(names, t.Name)
		}
	}
	return names
}

// An Effect is what a tool may change. It sets the tool's annotations, by which agents decide
// whether to ask their user.
type Effect int

// The effects. Reaches can be added to any of the others.
const (
	Reads    Effect = 0
	Changes  Effect = 1 << iota // changes something, but loses nothing
	Destroys                    // may end or overwrite something
	Reaches                     // reaches the outside world, such as the web
)

// A Tool is a route as agents see it.
type Tool struct {
	Name        string
	Description string
	Method      string
	Effect      Effect
	// Arguments is the schema of the method's parameters.
	Arguments Schema

	// prepare returns the parameters to call the method with, and the function that cuts its result.
	prepare func(params []byte) (limited []byte, cut func(result any, room int) any)
	// check returns the error with which the dispatcher would refuse the parameters.
	check func(params []byte) error
}

// tool makes an entry of the table. The arguments are the fields of P that have a doc tag, which may be empty;
// those without omitempty or omitzero are required, and an enum tag lists a field's values. A result of type
// [api.Content] is sent as its text and image, and any other result as JSON.
func tool[P, R any](name string, method api.Method[P, R], effect Effect, description string) Tool {
	return Tool{Name: name, Description: description, Method: string(method), Effect: effect, Arguments: schemaOf(reflect.TypeFor[P]()), prepare: unchanged, check: check[P]}
}

func check[P any](data []byte) error {
	params, err := api.Decode[P](data)
	if v, ok := params.(api.Validator); ok {
		return v.Validate()
	}
	return err
}

func (t Tool) declaration() mcpgo.Tool {
	schema, _ := api.Marshal(t.Arguments) // It is made of strings.
	// Leave out hints that repeat the protocol's defaults, because each byte uses up some of every agent's context.
	var hints mcpgo.ToolAnnotation
	if t.Effect&^Reaches == Reads {
		hints.ReadOnlyHint = new(true)
	} else {
		hints.DestructiveHint = new(t.Effect&Destroys != 0)
	}
	if t.Effect&Reaches == 0 {
		hints.OpenWorldHint = new(false)
	}
	return mcpgo.Tool{Name: t.Name, Description: t.Description, RawInputSchema: schema, Annotations: hints}
}

// params keeps only the arguments that the tool declares, so that no other field of its method can be set.
func (t Tool) params(arguments json.RawMessage) ([]byte, error) {
	var given map[string]json.RawMessage
	if len(arguments) > 0 && json.Unmarshal(arguments, &given) != nil {
		return nil, fmt.Errorf("the arguments of %s must be a JSON object", t.Name)
	}
	if name := t.Arguments.missing(given); name != "" {
		return nil, fmt.Errorf("%s needs the argument %q; call it again with that", t.Name, name)
	}
	for name, value := range given {
		if _, known := t.Arguments.Properties[name]; !known || string(value) == "null" {
			delete(given, name)
		}
	}
	return api.Marshal(given)
}

// missing names a required property that an object lacks, also in the items of its lists, or returns "".
func (s Schema) missing(object map[string]json.RawMessage) string {
	for _, name := range s.Required {
		if value := object[name]; value == nil || string(value) == "null" {
			return name
		}
	}
	for name, property := range s.Properties {
		var items []map[string]json.RawMessage
		if property.Items == nil || json.Unmarshal(object[name], &items) != nil {
			continue // The dispatcher reports a wrong type.
		}
		for i, item := range items {
			if inner := property.Items.missing(item); inner != "" {
				return fmt.Sprintf("%s[%d].%s", name, i, inner)
			}
		}
	}
	return ""
}

// A Schema is the subset of JSON Schema that every agent passes on to its model unchanged.
type Schema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Items       *Schema           `json:"items,omitempty"`
	Properties  map[string]Schema `json:"properties,omitzero"`
	Required    []string          `json:"required,omitempty"`
}

func schemaOf(t reflect.Type) Schema {
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.String:
		return Schema{Type: "string"}
	case reflect.Bool:
		return Schema{Type: "boolean"}
	case reflect.Float64:
		return Schema{Type: "number"}
	case reflect.Slice:
		return Schema{Type: "array", Items: new(schemaOf(t.Elem()))}
	case reflect.Struct:
		return objectSchema(t)
	default:
		return Schema{Type: "integer"}
	}
}

func objectSchema(t reflect.Type) Schema {
	object := Schema{Type: "object", Properties: map[string]Schema{}}
	for _, field := range reflect.VisibleFields(t) {
		doc, ok := field.Tag.Lookup("doc")
		if !ok {
			continue
		}
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		property := schemaOf(field.Type)
		property.Description, property.Enum = doc, strings.Fields(field.Tag.Get("enum"))
		object.Properties[name] = property
		if !strings.Contains(options, "omit") {
			object.Required = append(object.Required, name)
		}
	}
	return object
}
