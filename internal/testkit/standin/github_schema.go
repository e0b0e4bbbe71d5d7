package standin

// This file holds the GitHub stand-in and its clients to GitHub's own descriptions, where those are at hand.

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
	"github.com/vektah/gqlparser/v2/validator"
)

// DescriptionsVariable names the folder that has the npm packages @octokit/openapi and @octokit/graphql-schema.
const DescriptionsVariable = "BOUCLE_TEST_OCTOKIT"

// gitHubSchema returns GitHub's GraphQL schema, or nil.
var gitHubSchema = sync.OnceValues(func() (*ast.Schema, error) {
	dir := os.Getenv(DescriptionsVariable)
	if dir == "" {
		return nil, nil
	}
	source, err := os.ReadFile(filepath.Join(dir, "graphql-schema", "schema.graphql"))
	if err != nil {
		return nil, err
	}
	document, err := parser.ParseSchemas(validator.Prelude, &ast.Source{Input: string(source)})
	if err != nil {
		return nil, err
	}
	// The validator would refuse the published file, which has a few fields twice, and deprecates
	// others against their interfaces.
	for _, definition := range document.Definitions {
		all := slices.Clone(definition.Fields)
		definition.Fields = slices.DeleteFunc(definition.Fields, func(field *ast.FieldDefinition) bool {
			return all.ForName(field.Name) != field
		})
		for _, field := range definition.Fields {
			field.Directives = nil
		}
	}
	return validator.ValidateSchemaDocument(document)
})

// A description is GitHub's OpenAPI file. That is too large to load whole in each test, so a path is
// loaded when it is first asked for, together with what it refers to.
type description struct {
	Paths      map[string]json.RawMessage
	Components map[string]map[string]json.RawMessage

	// loaded has a function for each path, which returns its *openapi3.T.
	loaded sync.Map
}

// gitHubDescription returns that of github.com, or nil.
var gitHubDescription = sync.OnceValues(func() (*description, error) {
	dir := os.Getenv(DescriptionsVariable)
	if dir == "" {
		return nil, nil
	}
	data, err := os.ReadFile(filepath.Join(dir, "openapi", "generated", "api.github.com.json"))
	if err != nil {
		return nil, err
	}
	d := &description{}
	return d, json.Unmarshal(data, d)
})

var componentRef = regexp.MustCompile(`"#/components/([^/"]+)/([^/"]+)"`)

func (d *description) load(path string) (*openapi3.T, error) {
	load, _ := d.loaded.LoadOrStore(path, sync.OnceValues(func() (*openapi3.T, error) {
		if d.Paths[path] == nil {
			return nil, errors.New("it has no such path")
		}
		needed := map[string]map[string]json.RawMessage{}
		d.addReferred(d.Paths[path], needed)
		part := object{"openapi": "3.0.3", "paths": object{path: d.Paths[path]}, "components": needed}
		data, err := json.Marshal(part)
		if err != nil {
			return nil, err
		}
		return openapi3.NewLoader().LoadFromData(data)
	}))
	return load.(func() (*openapi3.T, error))()
}

func (d *description) addReferred(from json.RawMessage, needed map[string]map[string]json.RawMessage) {
	for _, match := range componentRef.FindAllSubmatch(from, -1) {
		kind, name := string(match[1]), string(match[2])
		if needed[kind] == nil {
			needed[kind] = map[string]json.RawMessage{}
		}
		if needed[kind][name] == nil {
			needed[kind][name] = d.Components[kind][name]
			d.addReferred(needed[kind][name], needed)
		}
	}
}

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

// checkExchange checks a request that the stand-in has routed, and its reply. It is stricter than the
// description, which allows any further parameter and field: a client and a stand-in could agree on a made-up one.
func checkExchange(r *http.Request, body []byte, reply *httptest.ResponseRecorder) error {
	_, path, isRouted := strings.Cut(r.Pattern, " ")
	if !isRouted {
		return errors.New("the stand-in has no such endpoint")
	}
	d, err := gitHubDescription()
	if d == nil || err != nil {
		return err
	}
	spec, err := d.load(path)
	if err != nil {
		return err
	}
	item := spec.Paths.Value(path)
	route := &routers.Route{Spec: spec, Path: path, PathItem: item, Method: r.Method}
	route.Operation = item.GetOperation(r.Method)
	if route.Operation == nil {
		return errors.New("it has no such method")
	}
	input := &openapi3filter.RequestValidationInput{
		Request:    r.Clone(context.Background()),
		PathParams: map[string]string{},
		Route:      route,
		Options:    &openapi3filter.Options{SkipSettingDefaults: true},
	}
	input.Request.Body = io.NopCloser(bytes.NewReader(body))
	for _, match := range pathParameter.FindAllStringSubmatch(path, -1) {
		input.PathParams[match[1]] = r.PathValue(match[1])
	}
	return errors.Join(checkRequest(input, body), checkReply(input, reply))
}

func checkRequest(input *openapi3filter.RequestValidationInput, body []byte) error {
	operation := input.Route.Operation
	for name := range input.Request.URL.Query() {
		if operation.Parameters.GetByInAndName("query", name) == nil {
			return fmt.Errorf("it has no parameter %s", name)
		}
	}
	if version := input.Request.Header.Get("X-GitHub-Api-Version"); version != "2022-11-28" {
		return fmt.Errorf("the request is for the version %q", version)
	}
	if err := openapi3filter.ValidateRequest(context.Background(), input); err != nil || operation.RequestBody == nil {
		return err
	}
	return checkFields(operation.RequestBody.Value.Content, body)
}

func checkReply(input *openapi3filter.RequestValidationInput, reply *httptest.ResponseRecorder) error {
	// The description leaves out most of the refusals that GitHub's manual gives for every endpoint.
	isRefusal := reply.Code >= http.StatusBadRequest
	err := openapi3filter.ValidateResponse(context.Background(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input,
		Status:                 reply.Code,
		Header:                 reply.Header(),
		Body:                   io.NopCloser(bytes.NewReader(reply.Body.Bytes())),
		Options:                &openapi3filter.Options{IncludeResponseStatus: !isRefusal},
	})
	if err != nil || isRefusal {
		return err
	}
	return checkFields(input.Route.Operation.Responses.Status(reply.Code).Value.Content, reply.Body.Bytes())
}

func checkFields(content openapi3.Content, body []byte) error {
	media := content.Get("application/json")
	if media == nil {
		return nil
	}
	var value any
	if err := json.Unmarshal(body, &value); err != nil {
		return err
	}
	return unknownField(value, []*openapi3.SchemaRef{media.Schema})
}

// unknownField names a field in value that none of the schemas has.
func unknownField(value any, schemas []*openapi3.SchemaRef) error {
	for i := 0; i < len(schemas); i++ {
		s := schemas[i].Value
		schemas = slices.Concat(schemas, s.AllOf, s.AnyOf, s.OneOf)
	}
	var errs []error
	descend := func(name string, child any, schemaIn func(*openapi3.Schema) *openapi3.SchemaRef) {
		var inner []*openapi3.SchemaRef
		for _, s := range schemas {
			if found := schemaIn(s.Value); found != nil {
				inner = append(inner, found)
			}
		}
		if inner == nil {
			errs = append(errs, fmt.Errorf("it has no field %s", name))
			return
		}
		errs = append(errs, unknownField(child, inner))
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			descend("that is a list", item, func(s *openapi3.Schema) *openapi3.SchemaRef { return s.Items })
		}
	case object:
		for name, child := range value {
			descend(name, child, func(s *openapi3.Schema) *openapi3.SchemaRef { return s.Properties[name] })
		}
	}
	return errors.Join(errs...)
}

// checkSelected holds the answer to a GraphQL field to the type that the schema gives that, if it was at hand.
func checkSelected(value any, field *ast.Field) error {
	if field.Definition == nil {
		return nil
	}
	return checkType(value, field.Definition.Type, field)
}

func checkType(value any, want *ast.Type, field *ast.Field) error {
	var errs []error
	isRight := false
	switch value := value.(type) {
	case nil:
		isRight = !want.NonNull
	case []any:
		isRight = want.Elem != nil
		for _, item := range value {
			errs = append(errs, checkType(item, cmp.Or(want.Elem, want), field))
		}
	case object:
		isRight = want.Elem == nil && len(field.SelectionSet) > 0
		errs = append(errs, checkSelections(value, field.SelectionSet))
	case bool:
		isRight = want.NamedType == "Boolean"
	case string:
		isRight = want.NamedType == "String" || want.NamedType == "ID"
	case time.Time:
		isRight = want.NamedType == "DateTime"
	}
	if !isRight {
		errs = append(errs, fmt.Errorf("%s is %v, which is no %s", field.Name, value, want))
	}
	return errors.Join(errs...)
}

func checkSelections(value object, selections ast.SelectionSet) error {
	var errs []error
	for _, selection := range selections {
		switch selection := selection.(type) {
		case *ast.InlineFragment:
			errs = append(errs, checkSelections(value, selection.SelectionSet))
		case *ast.Field:
			if child, isThere := value[selection.Alias]; isThere { // else it is that of another type's fragment
				errs = append(errs, checkSelected(child, selection))
			}
		}
	}
	return errors.Join(errs...)
}
