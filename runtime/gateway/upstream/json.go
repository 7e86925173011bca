package upstream

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/bundlec/bundlec/runtime/mcp/jsonrpc"
)

// sameJSON ignores the order of keys and the spelling of strings and fractions.
func sameJSON(a, b jsonrpc.Object) bool { return reflect.DeepEqual(decode(a), decode(b)) }

func decode(o jsonrpc.Object) any {
	decoder := json.NewDecoder(bytes.NewReader(o.Raw()))
	decoder.UseNumber()
	var value any
	_ = decoder.Decode(&value) // it was valid when it was read
	return normalize(value)
}

func normalize(v any) any {
	switch v := v.(type) {
	case map[string]any:
		for key := range v {
			v[key] = normalize(v[key])
		}
	case []any:
		for i := range v {
			v[i] = normalize(v[i])
		}
	case json.Number:
		if f, err := v.Float64(); err == nil && strings.ContainsAny(string(v), ".eE") {
			return json.Number(strconv.FormatFloat(f, 'f', -1, 64))
		}
	}
	return v
}

// mapStrings changes the strings in an object, at any depth. The key is that of
// the nearest member. Strings that stay the same keep their bytes.
func mapStrings(o jsonrpc.Object, change func(key, value string) string) jsonrpc.Object {
	changed := slices.Clone(o)
	for i, m := range changed {
		changed[i].Value = mapValue(m.Key, m.Value, change)
	}
	return changed
}

func mapValue(key string, value jsonrpc.Raw, change func(key, value string) string) jsonrpc.Raw {
	if object, ok := jsonrpc.ParseObject(value); ok {
		return mapStrings(object, change).Raw()
	}
	if elements, ok := jsonrpc.ParseArray(value); ok {
		for i := range elements {
			elements[i] = mapValue(key, elements[i], change)
		}
		return jsonrpc.Array(elements...)
	}
	if before := jsonrpc.Text(value); before != "" {
		if after := change(key, before); after != before {
			return jsonrpc.Quote(after)
		}
	}
	return value
}
