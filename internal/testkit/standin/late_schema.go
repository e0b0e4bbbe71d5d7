package standin

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"
)

// lateSpec is nil where the data sets are not at hand.
var lateSpec = sync.OnceValues(func() (spec object, err error) {
	dir := os.Getenv("BOUCLE_TEST_DATA")
	if dir == "" {
		return nil, nil
	}
	source, err := os.ReadFile(filepath.Join(dir, "late", "openapi.yaml"))
	if err == nil {
		err = yaml.Unmarshal(source, &spec)
	}
	return spec, err
})

func at(o object, keys ...string) object {
	for _, key := range keys {
		o, _ = o[key].(object)
	}
	return o
}

// checkLate checks a new post against Late's OpenAPI file. It is stricter than
// a general validator, since Late ignores a field that it does not know.
func checkLate(body []byte) error {
	spec, err := lateSpec()
	if spec == nil {
		return err
	}
	var post any
	if err := json.Unmarshal(body, &post); err != nil {
		return err
	}
	return conforms(spec, at(spec, "paths", "/v1/posts", "post", "requestBody", "content", "application/json", "schema"), post, "post", "")
}

func conforms(spec, schema object, value any, path, platform string) (errs error) {
	if choices, ok := schema["oneOf"].([]any); ok { // one schema for each platform
		i := slices.IndexFunc(choices, func(c any) bool { return strings.Contains(strings.ToLower(fmt.Sprint(c)), "/"+platform) })
		schema = choices[max(i, 0)].(object)
	}
	if ref, ok := schema["$ref"].(string); ok {
		schema = at(spec, strings.Split(ref, "/")[1:]...)
	}
	kind := "string"
	switch v := value.(type) {
	case bool:
		kind = "boolean"
	case float64:
		kind = "number"
	case []any:
		kind = "array"
		for _, item := range v {
			errs = errors.Join(errs, conforms(spec, at(schema, "items"), item, path+"[]", platform))
		}
	case object:
		kind = "object"
		if name, ok := v["platform"].(string); ok {
			platform = name
		}
		required, _ := schema["required"].([]any)
		for _, key := range required {
			if v[key.(string)] == nil {
				errs = errors.Join(errs, fmt.Errorf("%s lacks %s", path, key))
			}
		}
		for key, item := range v {
			errs = errors.Join(errs, conforms(spec, at(schema, "properties", key), item, path+"."+key, platform))
		}
	}
	if schema["type"] != kind {
		return fmt.Errorf("%s is a %s, where the file has %v", path, kind, schema["type"])
	}
	return errs
}
