package golden

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/backends/assemble"
	"github.com/bundlec/bundlec/backends/lock"
	"github.com/bundlec/bundlec/compiler/config"
	"github.com/bundlec/bundlec/compiler/passes"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/runtime/supervise"
)

// The tests in this file find a server's fields by reflection, so a new field fails
// them until policy, boundaries, redaction and the lock all know it.

// notInTheLock lists the fields that the compiler derives from those that the lock has.
var notInTheLock = []string{"Floats", "PackagesDir", "Tools"}

// sampleServers makes one valid server of each sort.
var sampleServers = map[string]func() *ir.Component{
	"local": func() *ir.Component {
		c := &ir.Component{Kind: ir.KindMCPServer, MCP: new(ir.MCPServer)}
		c.MCP.Command = template.Literal("server")
		return c
	},
	"remote": func() *ir.Component {
		c := &ir.Component{Kind: ir.KindMCPServer, MCP: &ir.MCPServer{DefaultTransport: ir.SSE}}
		c.MCP.URL, c.MCP.OAuth = template.Literal("https://example.com/mcp"), new(ir.OAuth)
		return c
	},
	"language": func() *ir.Component {
		c := &ir.Component{Kind: ir.KindLSPServer, LSP: new(ir.LSPServer)}
		c.LSP.Command = template.Literal("server")
		return c
	},
}

// fieldsOf returns the fields of a server's specs by name, with those of the structs in them.
func fieldsOf(c *ir.Component) map[string]reflect.Value {
	fields := make(map[string]reflect.Value)
	var add func(prefix string, v reflect.Value)
	add = func(prefix string, v reflect.Value) {
		for field, value := range v.Fields() {
			isPointer := value.Kind() == reflect.Pointer && value.Type().Elem().Kind() == reflect.Struct
			switch {
			case isPointer && field.Name != "Pins": // pins are data, which the lock holds whole
				if value.IsNil() {
					value.Set(reflect.New(value.Type().Elem()))
				}
				add(prefix+field.Name+".", value.Elem())
			case value.Kind() == reflect.Struct:
				add(prefix+field.Name+".", value)
			default:
				fields[prefix+field.Name] = value
			}
		}
	}
	add("", reflect.ValueOf(&c.Server().ServerSpec).Elem())
	if c.MCP != nil {
		add("", reflect.ValueOf(&c.MCP.MCPSpec).Elem())
	} else {
		add("", reflect.ValueOf(&c.LSP.LSPSpec).Elem())
	}
	return fields
}

// sampleValue returns a value that is not zero, with t as each template in it, and
// whether there is any.
func sampleValue(of reflect.Type, t template.Template) (v reflect.Value, hasTemplate bool) {
	v = reflect.New(of).Elem()
	switch {
	case of == reflect.TypeFor[template.Template]():
		return reflect.ValueOf(t), true
	case of == reflect.TypeFor[json.RawMessage]():
		v.SetBytes([]byte(`{"a":1}`))
	case of == reflect.TypeFor[ir.Endpoint]():
		v.Set(reflect.ValueOf(ir.Endpoint{Host: "example.com", Port: 443}))
	case of.Kind() == reflect.Slice:
		element, has := sampleValue(of.Elem(), t)
		return reflect.Append(v, element), has
	case of.Kind() == reflect.Map:
		key, _ := sampleValue(of.Key(), t)
		element, has := sampleValue(of.Elem(), t)
		v.Set(reflect.MakeMap(of))
		v.SetMapIndex(key, element)
		return v, has
	case of.Kind() == reflect.Pointer:
		v.Set(reflect.New(of.Elem()))
	case of.Kind() == reflect.String:
		v.SetString("sample")
	case of.Kind() == reflect.Bool:
		v.SetBool(true)
	default:
		v.SetInt(7)
	}
	return v, false
}

// planted returns a template that is valid in any field, with parts at its end.
func planted(parts ...template.Template) template.Template {
	return template.Join(append([]template.Template{template.Literal("https://example.com/")}, parts...)...)
}

func programOf(c *ir.Component) *ir.Program {
	c.Name, c.Status = "s", ir.Mapped
	return &ir.Program{Bundles: []*ir.Bundle{{Name: "b", Components: []*ir.Component{c}}}, Own: new(ir.Bundle)}
}

func TestNoTemplateEscapesPolicyBoundariesRedactionOrTheLock(t *testing.T) {
	const variable, secret = "PLANTED", "s3cr3t-0f-th3-t3st"
	policy := &config.Config{Policies: config.Policies{{ForbiddenVariables: config.Words{{Value: variable, Set: true}}}}}
	checked := make(map[string]bool)
	for sort, newServer := range sampleServers {
		for name, field := range fieldsOf(newServer()) {
			if _, hasTemplate := sampleValue(field.Type(), nil); !hasTemplate {
				continue
			}
			compile := func(cfg *config.Config, value template.Template) (*ir.Program, reflect.Value, diag.List) {
				c := newServer()
				sample, _ := sampleValue(field.Type(), value)
				fieldsOf(c)[name].Set(sample)
				program := programOf(c)
				diags := passes.Bundle(t.Context(), program.Bundles[0], config.Bundle{}, passes.Inputs{Config: cfg})
				return program, fieldsOf(c)[name], diags
			}
			wantCode := func(code diag.Code, cfg *config.Config, value template.Template) {
				if _, _, diags := compile(cfg, value); !slices.ContainsFunc(diags, func(d diag.Diagnostic) bool { return d.Code == code }) {
					t.Errorf("%s of a %s server: got %v, want %s", name, sort, diags, code)
				}
			}
			program, kept, diags := compile(new(config.Config), planted(template.EnvRef(variable)))
			applies := !kept.IsZero() && !diags.HasErrors()
			if checked[name] = checked[name] || applies; !applies {
				continue // such as the headers of a local server
			}
			wantCode("policy-variable", policy, planted(template.EnvRef(variable)))
			wantCode("path-escape", new(config.Config), planted(template.Ref(template.Root), template.Literal("/../x")))
			if !strings.Contains(encodedLock(t, program), `"`+variable+`"`) {
				t.Errorf("the lock does not say that %s of a %s server reads a variable", name, sort)
			}
			for server := range assemble.Manifest(program).Servers() {
				// A launch masks what References returns. Prepare would also confine, which needs an artifact.
				launch, err := (&supervise.Launcher{Environ: []string{variable + "=" + secret}}).PrepareScript(t.Context(), "", server.References())
				if err != nil || strings.Contains(launch.Redact(secret), secret) {
					t.Errorf("a secret in %s of a %s server is not masked (%v)", name, sort, err)
				}
			}
		}
	}
	for name, applied := range checked {
		if !applied {
			t.Errorf("%s applies to none of the sample servers", name)
		}
	}
}

func encodedLock(t *testing.T, program *ir.Program) string {
	t.Helper()
	encoded, err := lock.Of(program).Encode()
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func TestEveryFieldIsInTheLockOrListed(t *testing.T) {
	for sort, newServer := range sampleServers {
		for name := range fieldsOf(newServer()) {
			c := newServer()
			field := fieldsOf(c)[name]
			before := encodedLock(t, programOf(c))
			sample, _ := sampleValue(field.Type(), planted())
			field.Set(sample)
			shown, listed := encodedLock(t, programOf(c)) != before, slices.Contains(notInTheLock, name)
			if shown == listed {
				t.Errorf("%s of a %s server: the lock shows it: %t; it is in notInTheLock: %t", name, sort, shown, listed)
			}
		}
	}
}
