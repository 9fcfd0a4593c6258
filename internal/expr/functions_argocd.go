package expr

import (
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/appset/appset/internal/argocd"
	"github.com/appset/appset/internal/budget"
	"github.com/appset/appset/internal/data"
)

// Normalize makes a name fit for DNS, as Argo CD's function of that name does.
func Normalize(name string) string {
	const longest = 253
	name = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '.' {
			return r
		}
		return '-'
	}, strings.ToLower(name))
	return strings.Trim(name[:min(len(name), longest)], "-.")
}

// slugify takes an optional length, then whether to cut only between words,
// then the name. It is written out here because the library that Argo CD uses
// keeps its options in globals, which the importing program may also set.
func slugify(ev *Evaluator, args ...any) string {
	name, length, betweenWords, ok := "", 50, true, true
	for i := 0; i < len(args) && ok; i++ {
		switch i {
		case len(args) - 1:
			name, ok = args[i].(string)
		case 0:
			length, ok = args[i].(int)
		case 1:
			betweenWords, ok = args[i].(bool)
		}
	}
	if !ok || length < 0 && !betweenWords {
		panic(ev.errorf("slugify takes an optional int, an optional boolean and a string"))
	}
	name = Normalize(name)
	if !betweenWords {
		name = name[:min(len(name), length)]
	}
	slug := strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r == '-' || r == '.' }), "-")
	if length <= 0 || len(slug) <= length {
		return slug
	}
	if dash := strings.LastIndexByte(slug[:length+1], '-'); dash >= 0 {
		return slug[:dash]
	}
	return slug[:length]
}

// tpl renders text as a template, with a dot of its own. As in Helm, a missing
// key then prints nothing.
func tpl(ev *Evaluator, text string, dot any) string {
	const deepestInArgoCD = 3
	if ev.tplDepth == deepestInArgoCD {
		ev.addition(argocd.DeepTpl, "")
	}
	if p := compileForTpl(ev, text); p != nil {
		if dot == nil {
			dot = pipedNull
		}
		if data.Identity(dot) == data.Identity(ev.Row.Params) {
			switchInputAtRunTime(ev, p)
		}
		start, caller := len(ev.out), ev.frame
		ev.offsetIsPinned, ev.recording = true, notRecording
		ev.tplDepth++
		callTemplate(ev, p.body, dot)
		text = string(ev.out[start:])
		caller.unsorted = ev.unsorted
		ev.out, ev.frame = ev.out[:start], caller
	}
	return strings.ReplaceAll(text, noValue, "")
}

// compileForTpl returns nil if the text is literal.
func compileForTpl(ev *Evaluator, text string) *Program {
	p, compiled := ev.tpls[text]
	if !compiled {
		p = ev.program.language.Compile(text, ev.program.Place, ev.Run)
		if ev.tpls == nil {
			ev.tpls = map[string]*Program{}
		}
		ev.Meter.Alloc(budget.EntrySize)
		ev.tpls[text] = p
	}
	if p != nil && p.Problems != nil {
		panic(ev.errorf("tpl: %s", p.Problems[0].Message))
	}
	return p
}

func toYAML(value any) (string, error) {
	text, err := yaml.Marshal(value)
	return strings.TrimSuffix(string(text), "\n"), err
}
