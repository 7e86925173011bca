package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir/text"
)

// maxListed is how many distinct hidden characters are named for one field.
const maxListed = 8

// findHiddenText flags the changes that bring in characters a reviewer cannot
// see. For files, whose text is not in the lock, the build has done so already.
func findHiddenText(changes []Change) (flagged []Change) {
	for _, c := range changes {
		var fields []Field
		if found := hiddenIn(c.Name); found != "" && c.Action == Added {
			fields = append(fields, Field{Name: "its name holds", Added: []string{found}})
		}
		for _, f := range c.Fields {
			if found := hiddenIn(f.Name + strings.Join(f.Added, "")); found != "" && len(f.Added) > 0 {
				fields = append(fields, Field{Name: f.Name + " holds", Added: []string{found}})
			}
		}
		if fields != nil && c.Category != HiddenText {
			c.Category, c.Fields = HiddenText, fields
			flagged = append(flagged, c)
		}
	}
	return flagged
}

func hiddenIn(s string) string {
	var found []string
	for _, r := range s {
		if !text.Hidden(r) {
			continue
		}
		if name := fmt.Sprintf("%U", r); !slices.Contains(found, name) {
			if len(found) == maxListed {
				return strings.Join(found, ", ") + " and more"
			}
			found = append(found, name)
		}
	}
	return strings.Join(found, ", ")
}
