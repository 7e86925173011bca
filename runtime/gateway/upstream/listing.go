package upstream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/bundlec/bundlec/runtime/mcp"
	"github.com/bundlec/bundlec/runtime/mcp/jsonrpc"
)

// Item is a tool, prompt, resource or template.
type Item struct {
	Name       string // or URI, as the server spells it
	Exposed    string // empty unless it is pinned
	Definition jsonrpc.Object
	// Withheld says why it is not listed, if it is not.
	Withheld error

	notFor uint64 // a bit for each value of mcp.Capabilities
}

// OfferedTo reports whether the server would list the item for such a client,
// as far as is known. Some show more to one that can do more.
func (i Item) OfferedTo(c mcp.Capabilities) bool { return i.notFor&(1<<c) == 0 }

// listing is what one instance answered for one kind.
type listing struct {
	byName map[string]Item
	at     time.Time
	// outdated is set when the server has said so.
	outdated atomic.Bool
}

// fetch asks an instance for a list, and withholds what is malformed. Definitions
// are left as they came.
func (i *instance) fetch(ctx context.Context, kind mcp.Kind) (*listing, error) {
	definitions, err := i.List(ctx, kind)
	if err != nil {
		return nil, i.explain(err)
	}
	l := &listing{byName: make(map[string]Item, len(definitions)), at: time.Now()}
	for _, raw := range definitions {
		definition, _ := jsonrpc.ParseObject(raw)
		item := Item{Name: definition.Text(kind.Identity()), Definition: definition}
		if err := checkDefinition(kind, definition); err != nil {
			item.Withheld = i.launch.RedactError(fmt.Errorf("the %s %q is set aside: %w", kind, item.Name, err))
		}
		if earlier, repeated := l.byName[item.Name]; !repeated || earlier.Withheld != nil {
			l.byName[item.Name] = item
		}
	}
	return l, nil
}

// checkDefinition finds what would make a strict client refuse the whole list.
func checkDefinition(kind mcp.Kind, definition jsonrpc.Object) error {
	switch {
	case !jsonrpc.IsText(definition.Get(kind.Identity())):
		return fmt.Errorf("it has no %s", kind.Identity())
	case isNot(definition, "description", aString) || isNot(definition, "title", aString):
		return errors.New("its description or title is not a string")
	case isNot(definition, "annotations", anObject):
		return errors.New("its annotations are not an object")
	case kind != mcp.Tools:
		return nil
	case isNot(definition, "outputSchema", anObject):
		return errors.New("its outputSchema is not an object")
	}
	return checkInputSchema(definition.Child("inputSchema"))
}

func checkInputSchema(schema jsonrpc.Object) error {
	isNoName := func(value jsonrpc.Raw) bool { return !jsonrpc.IsText(value) }
	isNoSchema := func(m jsonrpc.Member) bool {
		return m.Value[0] != anObject && string(m.Value) != "true" && string(m.Value) != "false"
	}
	switch {
	case schema == nil:
		return errors.New("it has no inputSchema")
	case schema.Text("type") != "object":
		return errors.New(`the type of its inputSchema is not "object"`)
	case isNot(schema, "properties", anObject) || slices.ContainsFunc(schema.Child("properties"), isNoSchema):
		return errors.New("the properties of its inputSchema are not an object of schemas")
	case isNot(schema, "required", anArray) || slices.ContainsFunc(schema.List("required"), isNoName):
		return errors.New(`"required" in its inputSchema is not a list of names`)
	}
	return mcp.CheckMirrored(schema)
}

// The types of JSON value, by their first byte.
const (
	aString  = '"'
	anObject = '{'
	anArray  = '['
)

// isNot reports whether a member is present and of another type.
func isNot(o jsonrpc.Object, key string, wanted byte) bool {
	value := o.Get(key)
	return value != nil && value[0] != wanted
}
