package appset_test

import (
	"context"
	"encoding/json"
	"math"
	"math/big"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/appset/appset"
	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/generator"
	"github.com/appset/appset/params"
	"github.com/appset/appset/template"
)

const twoRows = "generators: [{list: {elements: [{svc: cart}, {svc: till, team: red}]}}]\n" +
	"template: {metadata: {name: '{{svc}}', annotations: {team: '{{team}}'}}, spec: {" + wholeSpec + "}}"

func TestAnUnknownCodeIsAnError(t *testing.T) {
	for _, option := range []appset.Option{appset.WithDeny("no-mach"), appset.WithAllow(diag.Every, "no-mach")} {
		_, generateErr := appset.Generate(t.Context(), parseSpec(twoRows), option)
		_, renderErr := appset.Merge(parseSpec(twoRows), api.Template{}, option).Render(params.Map{"svc": "a"}, appset.AsWritten)
		for _, err := range []error{generateErr, renderErr} {
			if err == nil || !strings.Contains(err.Error(), `did you mean "no-match"`) {
				t.Errorf("the error is %v", err)
			}
		}
	}
}

func TestStrictFindsADuplicateKeyThatParsingLetPass(t *testing.T) {
	file := slices.Concat(manifestOf(twoRows), []byte("---\n"), manifestOf("goTemplate: true\ngoTemplate: false\n"+twoRows))
	sets := must(appset.ParseAll("f", file))
	for i, want := range [][]diag.Code{nil, {diag.DuplicateKey}} {
		_, err := appset.Generate(t.Context(), sets[i], appset.WithStrict(), appset.WithAllow(diag.MissingParameter))
		if !slices.Equal(codes(err), want) {
			t.Errorf("set %d: the error is %v, want %v", i, err, want)
		}
	}
}

func TestOptionsAddUp(t *testing.T) {
	var heard int
	listen := appset.WithWarnings(func(*diag.Diagnostic) { heard++ })
	must(appset.Generate(t.Context(), parseSpec(twoRows), listen, appset.WithWarnings(nil), listen))
	if heard != 2 {
		t.Errorf("two listeners have heard %d warnings", heard)
	}
	_, err := appset.Generate(t.Context(), parseSpec(twoRows), appset.WithLimits(appset.Limits{Rows: 1}), appset.WithLimits(appset.Limits{Depth: 50}))
	checkLimit(t, err, "Rows")
}

func TestEachResultHasItsRowsWarnings(t *testing.T) {
	set := parseSpec(`generators:
- matrix: {generators: [{list: {elements: [{svc: cart}, {svc: till, team: red}]}}, {clusters: {values: {zone: '{{zone}}'}}}]}
template: {metadata: {name: '{{svc}}', annotations: {team: '{{team}}'}}, spec: {` + wholeSpec + `}}`)
	clusters := appset.WithClusters(func(context.Context) ([]generator.Cluster, error) { return nil, nil })
	results := must(appset.Generate(t.Context(), set, clusters))
	for result, err := range appset.Stream(t.Context(), set, clusters) {
		results = append(results, must(result, err))
	}
	results = append(results, must(appset.Merge(set, api.Template{}).RenderRow(t.Context(), generator.Row{Params: params.Map{"svc": "web"}}, appset.AsWritten)))
	var got []string
	for _, result := range results {
		line := result.Application.Name
		for _, d := range result.Warnings {
			line += " " + d.Position.String() + d.Message[strings.LastIndex(d.Message, " "):]
		}
		got = append(got, line)
	}
	const zone, team = ` appset.yaml:4:114 "zone"`, ` appset.yaml:5:63 "team"`
	if want := []string{"cart" + zone + team, "till" + zone, "cart" + zone + team, "till" + zone, "web" + team}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if silenced := must(appset.Generate(t.Context(), set, clusters, appset.WithAllow(diag.MissingParameter)))[0].Warnings; silenced != nil {
		t.Errorf("a code that is allowed gives %v", silenced)
	}
}

func TestACallersValuesArriveAsTheyAre(t *testing.T) {
	set := parseSpec("goTemplate: true\ntemplate: {metadata: {name: '{{ .id }} {{ twice .count }} {{ .ip }} {{ .db.host }}'}}")
	type database struct {
		Host net.IP `json:"host"`
	}
	row := params.Map{"id": int64(math.MaxInt64), "count": 21, "ip": net.IPv4(10, 0, 0, 1), "db": &database{net.IPv6loopback}}
	merged := appset.Merge(set, api.Template{}, appset.WithFuncs(template.FuncMap{"twice": func(n int) int { return 2 * n }}))
	if got, want := must(merged.Render(row, appset.AsWritten)).Name, "9223372036854775807 42 10.0.0.1 ::1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if host, _ := params.Lookup(row, "db.host"); host != "::1" || params.Flatten(row)["db.host"] != host || params.Flatten(row)["ip"] != "10.0.0.1" {
		t.Errorf("Lookup gives %v, and Flatten %v", host, params.Flatten(row))
	}
	for key, misfit := range map[string]any{"count": 1.5, "id": uint64(math.MaxUint64)} {
		if app, err := merged.Render(params.Merge(row, params.Map{key: misfit}), appset.AsWritten); err == nil {
			t.Errorf("%v has become %s", misfit, app.Name)
		}
	}
}

func TestObjectsMarshalWithTheirKind(t *testing.T) {
	for kind, object := range map[string]any{"ApplicationSet": api.ApplicationSet{}, "Application": &api.Application{}} {
		if got, want := string(must(json.Marshal(object))), `{"apiVersion":"argoproj.io/v1alpha1","kind":"`+kind+`"}`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestACallersKindIsPolledIfItAsks(t *testing.T) {
	if got := appset.RequeueAfter(parseSpec("generators: [{quiet: {}}, {inventory: {requeueAfterSeconds: 90}}]")); got != 90*time.Second {
		t.Errorf("got %v", got)
	}
}

func TestACallersNumberIsNeverRounded(t *testing.T) {
	const long = "123456789012345678901234"
	whole, _ := new(big.Int).SetString(long, 10)
	set := parseSpec("goTemplate: true\ngenerators: [{mine: {}}]\n" +
		"template: {metadata: {name: a, annotations: {v: '{{ .v }}'}}, spec: {" + wholeSpec + "}}")
	for _, c := range []struct {
		value any
		want  string
	}{
		{whole, long},
		{*whole, long},
		{new(big.Int).Exp(big.NewInt(10), big.NewInt(20), nil), "100000000000000000000"},
		{struct{ N big.Int }{*whole}, "map[N:" + long + "]"},
		{struct{ N []uint64 }{[]uint64{math.MaxUint64}}, "map[N:[18446744073709551615]]"},
		{json.Number(long), long},
		{json.Number("0." + long), "0." + long},
		{json.Number("1e-999"), "1e-999"},
		{json.RawMessage(long), long},
		{big.NewInt(math.MaxInt64), "9223372036854775807"},
		{*big.NewInt(-7), "-7"},
		{new(big.Float).SetInt(whole), "1.23456789012345678901234e+23"},
		{*big.NewRat(1, 3), "1/3"},
		{new(big.Rat).SetInt(whole), long},
		{json.Number("-0.0250E2"), "-2.5"},
		{json.Number("0.0"), "0"},
	} {
		row := params.Map{"v": c.value}
		check := func(by, got string, err error) {
			if err != nil || got != c.want {
				t.Errorf("%s of a %T gives %q and the error %v, want %q", by, c.value, got, err, c.want)
			}
		}
		text, err := must(template.Compile("{{ .v }}", template.GoTemplate)).Execute(t.Context(), row)
		check("Execute", text, err)

		text = ""
		app, err := appset.Merge(set, api.Template{}).Render(row, appset.AsWritten)
		if err == nil {
			text = app.Annotations["v"]
		}
		check("Render", text, err)

		text = ""
		results, err := appset.Generate(t.Context(), set, appset.WithGenerator("mine", generator.Func(
			func(context.Context, generator.Request) ([]generator.Row, error) {
				return []generator.Row{{Params: row}}, nil
			})))
		if err == nil {
			text = results[0].Application.Annotations["v"]
		}
		check("Generate", text, err)
	}
}
