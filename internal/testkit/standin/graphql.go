package standin

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
	"github.com/vektah/gqlparser/v2/validator"
)

// linearSchema is nil where the data sets are not at hand.
var linearSchema = sync.OnceValues(func() (*ast.Schema, error) {
	dir := os.Getenv("BOUCLE_TEST_DATA")
	if dir == "" {
		return nil, nil
	}
	source, err := os.ReadFile(filepath.Join(dir, "linear", "schema.graphql"))
	if err != nil {
		return nil, err
	}
	return gqlparser.LoadSchema(&ast.Source{Input: string(source)})
})

// parse also checks an operation and its variables against Linear's own schema.
func parse(query string, variables object) (*ast.OperationDefinition, error) {
	doc, err := parser.ParseQuery(&ast.Source{Input: query})
	if err != nil {
		return nil, err
	}
	schema, err := linearSchema()
	if schema == nil {
		return doc.Operations[0], err
	}
	if errs := validator.ValidateWithRules(schema, doc, nil); errs != nil {
		return nil, errs
	}
	_, err = validator.VariableValues(schema, doc.Operations[0], variables)
	return doc.Operations[0], err
}

func arguments(f *ast.Field, variables object) object {
	args := object{}
	for _, a := range f.Arguments {
		args[a.Name], _ = a.Value.Value(variables)
	}
	return args
}

// A connection is a list that is filtered, and served in pages, newest first.
type connection func() []object

func (c connection) page(args object, limit int) object {
	filter, _ := args["filter"].(object)
	all := slices.DeleteFunc(slices.Clone(c()), func(o object) bool { return !matches(o, filter) })
	slices.Reverse(all)
	if first, ok := args["first"].(int64); ok {
		limit = min(limit, int(first))
	}
	from, _ := strconv.Atoi(fmt.Sprint(args["after"]))
	from = min(from, len(all))
	to := min(from+limit, len(all))
	return object{"nodes": all[from:to], "pageInfo": object{"hasNextPage": to < len(all), "endCursor": strconv.Itoa(to)}}
}

func matches(value any, filter object) bool {
	for key, want := range filter {
		list, _ := want.([]any)
		var ok bool
		switch key {
		case "or":
			ok = slices.ContainsFunc(list, func(f any) bool { return matches(value, f.(object)) })
		case "and":
			ok = !slices.ContainsFunc(list, func(f any) bool { return !matches(value, f.(object)) })
		case "eq":
			ok = value == want
		case "eqIgnoreCase":
			ok = strings.EqualFold(fmt.Sprint(value), fmt.Sprint(want))
		case "in", "nin":
			ok = slices.Contains(list, value) == (key == "in")
		case "gte":
			since, err := time.Parse(time.RFC3339, want.(string))
			ok = err == nil && !value.(time.Time).Before(since)
		default:
			o, _ := value.(object)
			ok = o != nil && matches(o[key], want.(object))
		}
		if !ok {
			return false
		}
	}
	return true
}

// project returns only the fields of value that were asked for.
func project(value any, f *ast.Field, variables object, pageSize int) any {
	switch v := value.(type) {
	case connection:
		return project(v.page(arguments(f, variables), pageSize), f, variables, pageSize)
	case []object:
		list := []any{}
		for _, item := range v {
			list = append(list, project(item, f, variables, pageSize))
		}
		return list
	case object:
		if v == nil {
			return nil
		}
		out := object{}
		for _, s := range f.SelectionSet {
			sub := s.(*ast.Field)
			out[sub.Alias] = project(v[sub.Name], sub, variables, pageSize)
		}
		return out
	}
	return value
}
