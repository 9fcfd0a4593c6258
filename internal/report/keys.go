package report

// A typed field whose key is missing is left out, and so a misspelt key could turn
// a protection off. That is a warning if some other row has the key, and an error if
// none has. This file keeps the account, which is settled after the last row.

// keyAccount is what a log knows of the keys that typed fields read.
type keyAccount struct {
	found   map[Place]bool // Some row has had the key that is read at each of these places.
	missing []missingKey
}

type missingKey struct {
	*Problem

	need Need
}

// A Need says what needs a key, and what to do if no row is to have it.
type Need struct{ By, Cure string }

// KeyFound records that a row has the key which is read at a place.
func (l *Log) KeyFound(at Place) {
	if l.keys.found[at] {
		return
	}
	if l.keys.found == nil {
		l.keys.found = map[Place]bool{}
	}
	l.keys.found[at] = true
}

// KeyRequired marks the warning of a missing key as one that a typed field or a layer's name has needed.
func (l *Log) KeyRequired(warning *Problem, need Need) {
	if !warning.isRequired && !l.keys.found[warning.Place] {
		warning.isRequired = true
		l.keys.missing = append(l.keys.missing, missingKey{warning, need})
	}
}

// AddFoundKeys takes over which keys the rows of another log have had.
func (l *Log) AddFoundKeys(other *Log) {
	for at := range other.keys.found {
		l.KeyFound(at)
	}
}

// FailUnfoundKeys makes an error of each marked warning whose key no row has had.
func (l *Log) FailUnfoundKeys() {
	if len(l.keys.missing) == 0 || l.stopped { // The rows that a stopped run has not reached may have the key.
		return
	}
	// Each generator's template is compiled by itself, so one field may have several Paths.
	type field struct {
		path   string
		offset int
	}
	names, found := fieldNames{}, map[field]bool{}
	for at := range l.keys.found {
		found[field{names.of(at.Path), at.offset}] = true
	}
	l.BeginRow("")
	for _, key := range l.keys.missing {
		p, cure := key.Problem, key.need.Cure
		if found[field{names.of(p.Place.Path), p.Place.offset}] {
			continue
		}
		l.Escalate(p)
		p.Message += ", which " + key.need.By + " needs"
		suggest := p.Suggest
		p.Suggest = func() string {
			if nearest := suggest(); nearest != "" {
				return nearest + " (" + cure + ")"
			}
			return cure
		}
	}
	l.keys.missing = nil
}
