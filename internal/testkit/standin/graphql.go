package standin

import (
	"errors"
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

// linearSchema returns Linear's own schema, or nil where the data sets are not at hand.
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

// parseOperation returns the first operation of a query. It checks the query
// and its variables against the service's own schema, if that is at hand.
func parseOperation(
	loadSchema func() (*ast.Schema, error), query string, variables object,
) (*ast.OperationDefinition, error) {
	document, err := parser.ParseQuery(&ast.Source{Input: query})
	if err != nil {
		return nil, err
	}
	if len(document.Operations) == 0 {
		return nil, errors.New("the query has no operation")
	}
	operation := document.Operations[0]

	schema, err := loadSchema()
	if err != nil {
		return nil, err
	}
	if schema == nil {
		return operation, nil
	}
	if errs := validator.ValidateWithRules(schema, document, nil); errs != nil {
		return nil, errs
	}
	if _, err := validator.VariableValues(schema, operation, variables); err != nil {
		return nil, err
	}
	return operation, nil
}

// arguments returns a field's arguments, with the variables filled in.
func arguments(field *ast.Field, variables object) object {
	args := object{}
	for _, argument := range field.Arguments {
		args[argument.Name], _ = argument.Value.Value(variables) // a value that cannot be read counts as null
	}
	return args
}

// A connection is a list that is filtered, and served in pages, by default newest first.
// The function returns the whole list, oldest first.
type connection func() []object

// connectionOf returns the connection of a list that does not change.
func connectionOf(nodes []object) connection {
	return func() []object { return nodes }
}

// paging says how connections are served.
type paging struct {
	// size is the most that a page holds.
	size        int
	oldestFirst bool
}

// page returns the page that args ask for. A cursor is the number of nodes before it.
func (c connection) page(args object, how paging) object {
	filter, _ := args["filter"].(object)
	types, _ := args["itemTypes"].([]any)
	var nodes []object
	for _, node := range slices.Backward(c()) {
		if matches(node, filter) && (types == nil || slices.Contains(types, node["itemType"])) {
			nodes = append(nodes, node)
		}
	}
	if how.oldestFirst {
		slices.Reverse(nodes)
	}
	limit := how.size
	if first, ok := args["first"].(int64); ok {
		limit = min(limit, int(first))
	}
	from, _ := strconv.Atoi(fmt.Sprint(args["after"])) // no cursor gives 0
	from = min(from, len(nodes))
	to := min(from+limit, len(nodes))
	return object{
		"nodes":    nodes[from:to],
		"pageInfo": object{"hasNextPage": to < len(nodes), "endCursor": strconv.Itoa(to)},
	}
}

// matches reports whether value meets every condition of a Linear filter.
func matches(value any, filter object) bool {
	for key, operand := range filter {
		if !meetsCondition(value, key, operand) {
			return false
		}
	}
	return true
}

// meetsCondition applies one condition, whose key is an operator or the name of a field.
func meetsCondition(value any, key string, operand any) bool {
	list, _ := operand.([]any)
	switch key {
	case "or":
		return slices.ContainsFunc(list, func(filter any) bool { return matches(value, filter.(object)) })
	case "and":
		return !slices.ContainsFunc(list, func(filter any) bool { return !matches(value, filter.(object)) })
	case "eq":
		return value == operand
	case "eqIgnoreCase":
		return strings.EqualFold(fmt.Sprint(value), fmt.Sprint(operand))
	case "in":
		return slices.Contains(list, value)
	case "nin":
		return !slices.Contains(list, value)
	case "gte":
		since, err := time.Parse(time.RFC3339, operand.(string))
		if err != nil {
			return false
		}
		return !value.(time.Time).Before(since)
	default:
		fields, _ := value.(object)
		return fields != nil && matches(fields[key], operand.(object))
	}
}

// selectFields returns only the parts of value that field asks for.
func selectFields(value any, field *ast.Field, variables object, how paging) any {
	switch value := value.(type) {
	case connection:
		page := value.page(arguments(field, variables), how)
		return selectFields(page, field, variables, how)
	case []object:
		list := []any{}
		for _, item := range value {
			list = append(list, selectFields(item, field, variables, how))
		}
		return list
	case object:
		if value == nil {
			return nil
		}
		selected := object{}
		for _, child := range fieldsFor(value, field.SelectionSet) {
			selected[child.Alias] = selectFields(value[child.Name], child, variables, how)
		}
		return selected
	default:
		return value
	}
}

// fieldsFor returns the fields that are asked of value, with those of the fragments for its type or its interface.
func fieldsFor(value object, selections ast.SelectionSet) []*ast.Field {
	var fields []*ast.Field
	for _, selection := range selections {
		switch selection := selection.(type) {
		case *ast.Field:
			fields = append(fields, selection)
		case *ast.InlineFragment:
			if selection.TypeCondition == value["__typename"] || selection.TypeCondition == value["__interface"] {
				fields = append(fields, fieldsFor(value, selection.SelectionSet)...)
			}
		}
	}
	return fields
}
