package indexes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Python is what the user's settings say about Python's indexes.
type Python struct {
	// Extra are asked in order before Default, which is zero for the public index.
	Extra   []Index
	Default Index
	Cutoff  Cutoff

	Proxy, NoProxy, CAFile string
}

// Index is a Python index as a variable or a file gives it.
type Index struct {
	// Name, which only uv has, selects the variables that hold the index's credentials.
	Name, Address string
	// Origin is the variable or file.
	Origin string

	isDefault bool
	// onlyForPip says that uvx and `uv run` do not read it.
	onlyForPip bool
}

// Cutoff is uv's exclude-newer, with which a user keeps out releases that are too new to trust.
type Cutoff struct {
	// Date may also be an age, such as "7 days".
	Date string
	// Exceptions have another date, or "false", by package.
	Exceptions map[string]string
}

// Python reads uv's settings, and pip's unless uv's name a default index. With an error, it
// returns as much as it understood.
func (u User) Python() (Python, error) {
	p, err := u.uvSettings()
	if p.Default.Address != "" {
		return p, err
	}
	pip := u.pipOptions()
	if option := pip["no-index"]; isTrue(option.value) {
		err = cmp.Or(err, noIndexError(option.origin))
	}
	p.add(pip.indexes(), true)
	p.Proxy = cmp.Or(p.Proxy, pip["proxy"].value)
	// uv takes only one file of certificates, and any variable counts for more than a pip.conf.
	p.CAFile = cmp.Or(u.Getenv("PIP_CERT"), p.CAFile, pip["cert"].value)
	return p, err
}

// add takes in indexes that count for less than those it has.
func (p *Python) add(list []Index, onlyForPip bool) {
	for _, index := range list {
		if index.onlyForPip = onlyForPip; index.isDefault {
			p.Default = cmp.Or(p.Default, index)
		} else {
			p.Extra = append(p.Extra, index)
		}
	}
}

// listed returns an index for each address in a list that spaces or lines separate.
func listed(list, origin string, isDefault bool) (found []Index) {
	for address := range strings.FieldsSeq(list) {
		found = append(found, Index{Address: address, isDefault: isDefault, Origin: origin})
	}
	return found
}

// isTrue reads a switch as uv and pip do.
func isTrue(value string) bool {
	return slices.Contains([]string{"1", "true", "t", "yes", "y", "on"}, strings.ToLower(value))
}

// noIndexError keeps a user who has forbidden every index from reaching the public one.
func noIndexError(origin string) error {
	return fmt.Errorf("%s sets no-index, and bundlec takes wheels only from an index", origin)
}
