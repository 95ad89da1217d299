package generated

import (
	"go/constant"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"thole/test/harness"
)

// A schema is what internal/api declares for the wire.
type schema struct {
	structs []wireStruct
	// enums has the constants of each named string type.
	enums   []wireEnum
	methods []wireMethod
}

type wireStruct struct {
	name   string
	fields []wireField
}

type wireField struct {
	name     string
	typ      types.Type
	optional bool
}

type wireEnum struct {
	name   string
	values []string
}

type wireMethod struct {
	name           string
	params, result types.Type
}

func loadSchema(t *testing.T) schema {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes, Dir: harness.Root()}, "./internal/api")
	harness.Must(t, err)
	if packages.PrintErrors(loaded) > 0 {
		t.Fatal("internal/api does not compile")
	}
	scope := loaded[0].Types.Scope()
	var s schema
	constants := map[string][]string{}
	for _, name := range scope.Names() {
		c, isConstant := scope.Lookup(name).(*types.Const)
		if !isConstant || c.Val().Kind() != constant.String {
			continue
		}
		named, isNamed := c.Type().(*types.Named)
		value := constant.StringVal(c.Val())
		if isNamed && named.Obj().Name() == "Method" {
			s.methods = append(s.methods, wireMethod{value, named.TypeArgs().At(0), named.TypeArgs().At(1)})
		} else if isNamed {
			constants[named.Obj().Name()] = append(constants[named.Obj().Name()], value)
		}
	}
	slices.SortFunc(s.methods, func(a, b wireMethod) int { return strings.Compare(a.name, b.name) })
	for _, name := range scope.Names() {
		declared, isType := scope.Lookup(name).(*types.TypeName)
		if !isType || !declared.Exported() {
			continue
		}
		if body, ok := declared.Type().Underlying().(*types.Struct); ok && isWire(body) {
			s.structs = append(s.structs, wireStruct{name, fieldsOf(body)})
		} else if values := constants[name]; values != nil {
			s.enums = append(s.enums, wireEnum{name, values})
		}
	}
	return s
}

// isWire reports whether every field of a struct says how it is encoded. Other structs stay inside the daemon.
func isWire(body *types.Struct) bool {
	for i := range body.NumFields() {
		if !body.Field(i).Embedded() && reflect.StructTag(body.Tag(i)).Get("json") == "" {
			return false
		}
	}
	return true
}

// fieldsOf lists a struct's fields as encoding/json writes them, with those of embedded structs in their place.
func fieldsOf(body *types.Struct) []wireField {
	var fields []wireField
	for i := range body.NumFields() {
		field := body.Field(i)
		name, options, _ := strings.Cut(reflect.StructTag(body.Tag(i)).Get("json"), ",")
		if field.Embedded() && name == "" {
			fields = append(fields, fieldsOf(field.Type().Underlying().(*types.Struct))...)
		} else if name != "-" {
			fields = append(fields, wireField{name, field.Type(), options != ""})
		}
	}
	return fields
}

// A language says how it writes each kind of type.
type language struct {
	prefix                         string
	integer, number, unknown, null string
	// record is a format that takes the type of a map's values.
	record string
}

// typeName writes a Go type in the language.
func (l language) typeName(s schema, typ types.Type) string {
	switch typ.String() {
	case "time.Time", "[]byte":
		return "string"
	case "encoding/json.RawMessage":
		return l.unknown
	}
	if named, ok := typ.(*types.Named); ok && s.declares(named.Obj().Name()) {
		return l.prefix + named.Obj().Name()
	}
	switch typ := typ.Underlying().(type) {
	case *types.Pointer:
		return l.typeName(s, typ.Elem())
	case *types.Slice:
		return l.typeName(s, typ.Elem()) + "[]"
	case *types.Map:
		return strings.ReplaceAll(l.record, "%s", l.typeName(s, typ.Elem()))
	case *types.Basic:
		switch info := typ.Info(); {
		case info&types.IsString != 0:
			return "string"
		case info&types.IsBoolean != 0:
			return "boolean"
		case info&types.IsInteger != 0:
			return l.integer
		}
		return l.number
	}
	return l.unknown
}

// nullable writes a type whose value is always sent, and is null for a nil pointer.
func (l language) nullable(s schema, typ types.Type) string {
	if _, ok := typ.(*types.Pointer); ok {
		return l.typeName(s, typ) + l.null
	}
	return l.typeName(s, typ)
}

func (s schema) declares(name string) bool {
	return slices.ContainsFunc(s.structs, func(w wireStruct) bool { return w.name == name }) ||
		slices.ContainsFunc(s.enums, func(w wireEnum) bool { return w.name == name })
}
