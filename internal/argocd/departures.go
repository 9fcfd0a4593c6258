// Package argocd lists every way in which the library knowingly departs from a
// stock Argo CD, and holds the switch that turns the departures off.
//
// To find the code behind a departure, search for its constant.
package argocd

// Addition is something that works here and that Argo CD or its CRD refuses.
// Its value names it in the refusal.
type Addition string

// Error lets an Addition be the cause of its refusal, so that [errors.Is] tells which one it was.
func (a Addition) Error() string { return string(a) }

// The additions.
const (
	PartialTemplate       Addition = "a partial template"
	OmittedField          Addition = "leaving out a field that the CRD requires"
	TypedExpression       Addition = "an expression in a field that is not a string"
	UnquotedExpression    Addition = "an unquoted expression"
	TemplatedPolicy       Addition = "an expression in the set's syncPolicy"
	UnknownField          Addition = "an unknown field"
	ProviderSetting       Addition = "a provider's setting that is unknown or of the wrong type"
	AddedFunction         Addition = "a function that it lacks"
	DeepTpl               Addition = "more than three nested calls of tpl"
	DefaultOnMissing      Addition = "default on a key that is missing under missingkey=error, or lies below a null"
	MixedComparison       Addition = "comparing an integer with a float"
	StringMapAsDict       Addition = "labels, annotations or values as the argument of a dictionary function"
	NestedValuesPatch     Addition = "a patch of a map or list that valuesObject already has"
	FlowStylePatch        Addition = "a templatePatch that starts with { and is not JSON"
	DiscardedMisfit       Addition = "a value of the wrong type in an object that $patch discards"
	NullInEnv             Addition = "a null in a patch's plugin.env"
	InsidePluginInput     Addition = "reading inside one of a plugin's input parameters"
	NonStringElement      Addition = "a list element that is not all strings, without goTemplate"
	WideMatrix            Addition = "a matrix of more than two generators"
	DeepGenerators        Addition = "nesting generators three deep"
	StrictOtherRow        Addition = "a string that needs the rows of two generators, under missingkey=error"
	RepeatedMergeKey      Addition = "a merge whose first generator repeats a key"
	DottedMergeKey        Addition = "a dotted merge key into a nested parameter"
	ClashingMaps          Addition = "a matrix whose generators give two maps of one name, without goTemplate"
	MapOverStringMap      Addition = "laying a row's own map over a generator's labels, annotations or values"
	GlobbedFolder         Addition = "a file pattern that also matches a folder, under new globbing"
	NamedDecisionInMatrix Addition = "a clusterDecisionResource with a name as a later child of a matrix"
	CustomGenerator       Addition = "a kind of generator that Argo CD lacks"
)

// AddedField returns the addition for a field whose tag in package api says "added".
func AddedField(name string) Addition { return Addition("the field " + name) }

// Difference is an input that both accept, with another result. Its value says
// in the warning what Argo CD does.
type Difference string

// The differences.
const (
	ZeroOverride    Difference = "Argo CD ignores false, 0, [] and null in a generator's template, and keeps the main template's value"
	NullInValues    Difference = "Argo CD drops a null from valuesObject"
	BareSection     Difference = "Argo CD deletes the whole section"
	Exponent        Difference = "Argo CD writes a whole number of a million or more with an exponent"
	LongNumber      Difference = "Argo CD rounds a whole number past 2^53"
	NumberVerb      Difference = "Argo CD lets printf print a row's number only as a float, and an integer only as an integer"
	NonStringParam  Difference = "Argo CD resolves a placeholder only if its parameter is a string"
	PrintedParam    Difference = "Argo CD turns each map and list of elementsYaml into one string in a matrix"
	EmptyRow        Difference = "Argo CD leaves the template unrendered, and adds no finalizer"
	DecisionValues  Difference = "Argo CD leaves the values of a clusterDecisionResource unrendered"
	OtherRow        Difference = "Argo CD renders a string with one generator's row alone, and finds nothing"
	LeakingChange   Difference = "Argo CD keeps the change for the following rows that share it through the matrix"
	LastingChange   Difference = "Argo CD keeps the change in the row"
	UndecodedInput  Difference = "Argo CD holds it as undecoded JSON, which only toJson and toYaml can read"
	LeakingOverride Difference = "Argo CD also applies it to each row that shares that map through the matrix"
)
