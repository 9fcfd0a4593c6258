package expr

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"

	"github.com/appset/appset/internal/cost"
)

// functions returns every function that a template can call. One without a
// cost model is left out, so that a new release of Sprig cannot open a hole.
var functions func() map[string]*function

// The table refers to tpl, which compiles, which reads the table.
func init() { functions = sync.OnceValue(buildFunctions) }

func buildFunctions() map[string]*function {
	traitsOf := map[string]traits{}
	for trait, names := range functionTraits() {
		for name := range strings.FieldsSeq(names) {
			traitsOf[name] |= trait
		}
	}
	all, table := implementations(), map[string]*function{}
	for _, group := range cost.Models() {
		for name := range strings.FieldsSeq(group.Names) {
			table[name] = newFunction(name, all[name], group.Model, traitsOf[name])
			table[name].pipe, table[name].since = pipes[name], firstReleases[name]
		}
	}
	return table
}

// firstReleases has the release of Argo CD that brought a function, for those
// that a target may lack.
var firstReleases = map[string]string{
	"normalize": "2.5",
	"slugify":   "2.10", "toYaml": "2.10", "fromYaml": "2.10", "fromYamlArray": "2.10",
	"tpl": "3.6",
}

// FirstRelease returns the Argo CD release that added a function, or "" if it is not a recent one.
func FirstRelease(name string) string { return firstReleases[name] }

// IsAddition reports whether templates have a function here that Argo CD lacks.
func IsAddition(name string) bool { return functions()[name].is(addition) }

// isWithheld reports whether Sprig has a function that templates do not get.
func isWithheld(name string) bool {
	return name == "env" || name == "expandenv" || name == "getHostByName"
}

// implementations returns Sprig's functions with this package's laid over them.
func implementations() map[string]any {
	all := sprig.GenericFuncMap()
	maps.DeleteFunc(all, func(name string, _ any) bool { return isWithheld(name) })
	maps.Copy(all, map[string]any{
		// Go's built-in functions. Sprig's slice replaces Go's.
		"and": func(any, ...any) any { return nil }, // the evaluator runs these two itself
		"or":  func(any, ...any) any { return nil },
		"not": func(v any) any { return !isTrue(v) },
		"len": length, "index": index, "call": callValue,
		"eq": equal, "ne": notEqual, "lt": less, "le": lessOrEqual, "gt": greater, "ge": greaterOrEqual,
		"print": fmt.Sprint, "printf": printf, "println": fmt.Sprintln,
		"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,

		// Sprig's dictionary functions, taking labels and values too.
		"get": get, "hasKey": hasKey, "dig": dig, "set": set, "unset": unset, "keys": keys, "values": values,
		"merge": merge, "mustMerge": merge, "mergeOverwrite": mergeOverwrite, "mustMergeOverwrite": mergeOverwrite,

		"quote": quoting(all["quote"].(func(...any) string)),

		"fromJson": fromJSON, "mustFromJson": mustFromJSON,

		// Argo CD's.
		"normalize": Normalize, "slugify": slugify,
		"toYaml": toYAML, "fromYaml": fromYAML, "fromYamlArray": fromYAMLArray, "tpl": tpl,

		// The additions.
		"required": required, "typed": func(v any) any { return v }, "optional": optional,
	})
	return all
}

// quoting spares Sprig's quote its formatting for one string, which is its usual argument.
func quoting(quote func(...any) string) func(*Evaluator, ...any) string {
	return func(ev *Evaluator, args ...any) string {
		if len(args) == 1 {
			if text, isString := args[0].(string); isString {
				return ev.keep(strconv.AppendQuote(ev.short[:0], text))
			}
		}
		return quote(args...)
	}
}

func functionTraits() map[traits]string {
	const keyGeneration = ` genPrivateKey genCA genCAWithKey genSelfSignedCert genSelfSignedCertWithKey
		genSignedCert genSignedCertWithKey bcrypt htpasswd `
	return map[traits]string{
		addition:        `required typed optional`,
		acceptsMissing:  `default required optional`,
		guardsCondition: `coalesce empty`,
		testsForMissing: `default required optional empty coalesce all any ternary not eq ne index dig get hasKey
			kindIs kindOf typeIs typeIsLike typeOf deepEqual`,
		// sortAlpha sorts a list of strings in place, and tpl may call anything.
		mutates:   `set unset merge mustMerge mergeOverwrite mustMergeOverwrite sortAlpha tpl`,
		makesText: `toString toStrings quote squote print println printf cat join`,
		writesYAML: `toYaml toJson mustToJson toPrettyJson mustToPrettyJson toRawJson mustToRawJson
			quote squote indent nindent`,
		encodes: `toYaml toJson mustToJson toPrettyJson mustToPrettyJson toRawJson mustToRawJson`,
		volatile: `now ago uuidv4 shuffle randAlpha randAlphaNum randAscii randNumeric randBytes randInt
			encryptAES` + keyGeneration,
		takesNumbers: `typed optional int int64 float64 add add1 sub mul div mod max min biggest maxf minf ceil floor round
			addf add1f subf mulf divf eq ne lt le gt ge`,
		defaultsToNow: `date dateInZone date_in_zone htmlDate htmlDateInZone`,
		// regexMatch gives false for an invalid one.
		needsPattern: `mustRegexMatch regexFind mustRegexFind regexFindAll mustRegexFindAll regexSplit mustRegexSplit
			regexReplaceAll mustRegexReplaceAll regexReplaceAllLiteral mustRegexReplaceAllLiteral`,
		shortCircuits: `and or`,
		slow:          `derivePassword buildCustomCert` + keyGeneration,
	}
}
