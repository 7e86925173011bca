package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/bundlec/bundlec/compiler/edit"
	"github.com/bundlec/bundlec/compiler/output"
)

func (a *app) configCommands() []*cobra.Command {
	return []*cobra.Command{a.initCommand(), a.addCommand(), a.removeCommand(), a.diffCommand(), a.verifyCommand(), a.doctorCommand()}
}

// editProject runs change while no other command can write in the project.
func (a *app) editProject(ctx context.Context, change func(edit.Project) error) error {
	folders, err := projectFolders()
	if err != nil {
		return err
	}
	unlock, err := output.LockProject(ctx, folders.Dir)
	if err != nil {
		return err
	}
	defer unlock()
	return change(edit.Project{Folders: folders, Vars: a.vars, Progress: a.progress()})
}
