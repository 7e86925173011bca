// Package assemble is the backend that makes the files at the root of an artifact:
// the manifest, which describes a program to the gateway, the settings and the lock.
package assemble

import (
	"cmp"
	"path"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/lockfile"
	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/ir/tree"
)

// TopFiles returns the files at the root of an artifact, given its manifest,
// its encoded lock, and all its other files. It sets m.Digest.
func TopFiles(p *ir.Program, m *manifest.Manifest, lock []byte, others tree.Tree) (tree.Tree, error) {
	settings, err := text.JSON(p.Settings)
	if err != nil {
		return nil, err
	}
	top := tree.New(tree.NewFile(manifest.SettingsFile, settings, false), tree.NewFile(lockfile.FileName, lock, false))
	encoded, err := m.Encode(others.With(top...))
	return top.With(tree.NewFile(manifest.FileName, encoded, false)), err
}

// Manifest returns what the gateway needs to know of a program: its mapped
// components, and nothing else.
func Manifest(p *ir.Program) *manifest.Manifest {
	m := &manifest.Manifest{Name: p.Name, MaxNameLength: p.MaxNameLength, Tools: p.Tools, Agents: p.Agents}
	for _, b := range p.Bundles {
		m.Bundles = append(m.Bundles, bundle(b))
	}
	for _, b := range p.WithOwn() {
		for _, c := range b.Components {
			if c.Status != ir.Mapped {
				continue
			}
			switch c.Kind {
			case ir.KindMCPServer, ir.KindLSPServer:
				addServer(m, b, c)
			case ir.KindSkill, ir.KindCommand:
				m.Skills = append(m.Skills, skill(b, c))
			case ir.KindHookPack:
				m.HookPacks = append(m.HookPacks, hookPack(b, c))
			}
			protect(m, p, c)
		}
	}
	// The manifest states every timeout, so that it behaves alike under every gateway.
	for server := range m.Servers() {
		s := server.Common()
		s.ConnectTimeoutMS, s.RequestTimeoutMS = s.ConnectTimeout().Milliseconds(), s.RequestTimeout().Milliseconds()
	}
	return m
}

// protect gives the manifest the protected places if a component is confined. Even one that is
// granted no writes needs them, for the advice that follows a refusal.
func protect(m *manifest.Manifest, p *ir.Program, c *ir.Component) {
	if c.Sandbox() != nil {
		m.Protected = p.Protected
	}
}

func bundle(b *ir.Bundle) manifest.Bundle {
	return manifest.Bundle{Name: b.Name, Format: string(b.Format), Digest: cmp.Or(b.PatchedDigest, b.Digest)}
}

func addServer(m *manifest.Manifest, b *ir.Bundle, c *ir.Component) {
	common := manifest.Server{Bundle: b.Name, Key: c.Name, ServerSpec: c.Server().Effective()}
	if packages := c.Server().Packages; packages != nil {
		common.PythonEnvironments = packages.Environments
	}
	if c.MCP != nil {
		m.MCPServers = append(m.MCPServers, manifest.MCPServer{Server: common, MCPSpec: c.MCP.MCPSpec})
	} else {
		m.LSPServers = append(m.LSPServers, manifest.LSPServer{Server: common, LSPSpec: c.LSP.LSPSpec})
	}
}

func skill(b *ir.Bundle, c *ir.Component) manifest.Skill {
	d := c.Document
	return manifest.Skill{
		Bundle: b.Name, Name: c.Name, Command: c.Kind == ir.KindCommand,
		File: path.Join(manifest.BundleDir(b.Name), c.Path), BodyOffset: d.BodyOffset,
		Description: d.Description, ArgumentHint: d.ArgumentHint, Arguments: d.Arguments, LiteralNumbers: !d.Numbered,
		UserOnly: d.UserOnly, ModelOnly: d.ModelOnly, Placeholders: d.Placeholders,
	}
}

func hookPack(b *ir.Bundle, c *ir.Component) manifest.HookPack {
	h := c.HookPack
	return manifest.HookPack{
		Bundle: b.Name, Name: c.Name, Events: h.Events,
		Module: path.Join(manifest.BundleDir(b.Name), h.Compiled), Export: h.Export, HookRequirements: h.HookRequirements,
		Sandbox: h.Sandbox,
	}
}
