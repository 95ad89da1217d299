package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
)

// Decode returns a call's parameters as a P, or an error that names the field with the wrong type.
func Decode[P any](data []byte) (any, error) {
	var params P
	if len(data) == 0 || string(data) == "[]" { // Lua encodes an empty object as an empty array.
		return params, nil
	}
	err := json.Unmarshal(data, &params)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		wanted := map[reflect.Kind]string{reflect.String: "a string", reflect.Bool: "true or false", reflect.Float64: "a number",
			reflect.Slice: "an array", reflect.Struct: "an object", reflect.Map: "an object"}[wrong.Type.Kind()]
		return nil, Errorf(CodeUsage, "%s cannot be a JSON %s; give %s", wrong.Field, wrong.Value, cmp.Or(wanted, "a whole number"))
	} else if err != nil {
		return nil, Errorf(CodeUsage, "the parameters must be a JSON object: %v", err)
	}
	return params, nil
}
