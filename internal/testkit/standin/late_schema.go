package standin

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"
)

// lateSpec returns Late's OpenAPI file, or nil where the data sets are not at hand.
var lateSpec = sync.OnceValues(func() (object, error) {
	dir := os.Getenv("BOUCLE_TEST_DATA")
	if dir == "" {
		return nil, nil
	}
	source, err := os.ReadFile(filepath.Join(dir, "late", "openapi.yaml"))
	if err != nil {
		return nil, err
	}
	var spec object
	if err := yaml.Unmarshal(source, &spec); err != nil {
		return nil, err
	}
	return spec, nil
})

// lookUp follows keys down through nested objects. It returns nil if one is missing.
func lookUp(o object, keys ...string) object {
	for _, key := range keys {
		o, _ = o[key].(object)
	}
	return o
}

// checkLateSchema checks a new post against Late's OpenAPI file. It is stricter
// than a general validator, since Late ignores a field that it does not know.
func checkLateSchema(body []byte) error {
	spec, err := lateSpec()
	if err != nil {
		return err
	}
	if spec == nil {
		return nil
	}
	var post any
	if err := json.Unmarshal(body, &post); err != nil {
		return err
	}
	schema := lookUp(spec, "paths", latePostsPath, "post", "requestBody", "content", "application/json", "schema")
	return lateChecker{spec: spec}.check(schema, post, "post")
}

// A lateChecker checks the values of a request against their schemas.
type lateChecker struct {
	spec object
	// platform is the one that the nearest enclosing object names.
	platform string
}

// check returns the first fault in value, whose place in the request is path.
// An unknown field has no schema, and so fails for its type.
func (c lateChecker) check(schema object, value any, path string) error {
	schema = c.resolve(schema)
	if kind := jsonType(value); schema["type"] != kind {
		return fmt.Errorf("%s is a %s, where the file has %v", path, kind, schema["type"])
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			if err := c.check(lookUp(schema, "items"), item, path+"[]"); err != nil {
				return err
			}
		}
	case object:
		return c.checkObject(schema, value, path)
	}
	return nil
}

func (c lateChecker) checkObject(schema, fields object, path string) error {
	if platform, ok := fields["platform"].(string); ok {
		c.platform = platform
	}
	required, _ := schema["required"].([]any)
	for _, name := range required {
		if fields[name.(string)] == nil {
			return fmt.Errorf("%s lacks %s", path, name)
		}
	}
	for name, value := range fields {
		if err := c.check(lookUp(schema, "properties", name), value, path+"."+name); err != nil {
			return err
		}
	}
	return nil
}

// resolve returns the schema that a oneOf or a $ref stands for.
func (c lateChecker) resolve(schema object) object {
	if choices, ok := schema["oneOf"].([]any); ok {
		schema = c.choose(choices)
	}
	if ref, ok := schema["$ref"].(string); ok {
		keys := strings.Split(strings.TrimPrefix(ref, "#/"), "/")
		schema = lookUp(c.spec, keys...)
	}
	return schema
}

// choose picks from a oneOf, which has a schema for each platform. It returns
// the one whose reference names c's platform, or else the first.
func (c lateChecker) choose(choices []any) object {
	for _, choice := range choices {
		if strings.Contains(strings.ToLower(fmt.Sprint(choice)), "/"+c.platform) {
			return choice.(object)
		}
	}
	return choices[0].(object)
}

func jsonType(value any) string {
	switch value.(type) {
	case bool:
		return "boolean"
	case float64:
		return "number"
	case []any:
		return "array"
	case object:
		return "object"
	default:
		return "string"
	}
}
