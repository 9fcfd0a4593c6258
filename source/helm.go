package source

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/repofs"
)

// chartDir is where the chart lies in the temporary folder.
const chartDir = "chart"

// addHelm reads a chart and its values. Each value from the manifest follows its
// flag's equals sign, so that none can be taken for a flag itself.
func (l *loader) addHelm(at folder, settings *api.Helm) {
	j := l.newJob(Helm)
	if at.tree != nil {
		j.main = at.tree.Name(path.Join(at.dir, chartFile))
		j.templates = l.addChart(j, at, chartDir)
		l.addDependencies(j, at)
	}
	if settings.Version != "" && settings.Version != "v3" && settings.Version != "v4" {
		l.fail(Broken, diag.Position{}, "Argo CD has no Helm of the version %q", settings.Version).Field += ".helm.version"
	}

	args := []string{"template"}
	if namespace := cmp.Or(settings.Namespace, l.namespace); namespace != "" {
		args = append(args, "--namespace="+namespace)
	}
	args = append(args, l.clusterFlags("--", settings.KubeVersion, settings.APIVersions)...)
	args = append(args, l.parameterFlags(settings.Parameters)...)
	addFile := func(flag string, file *repofs.File) {
		name := fmt.Sprintf("values-%d.yaml", len(args))
		j.copies[name], args = file, append(args, flag+name)
	}
	for i, parameter := range settings.FileParameters {
		p := l.locate(at, parameter.Path, fmt.Sprintf("fileParameters[%d].path", i))
		if slices.ContainsFunc(settings.FileParameters[i+1:], func(later api.HelmFileParameter) bool { return later.Name == parameter.Name }) {
			continue
		}
		if file := l.readValueFile(p, false); file != nil {
			addFile("--set-file="+escapeCommas(parameter.Name)+"=", file)
		}
	}
	for _, file := range l.valueFiles(at, settings) {
		addFile("--values=", file)
	}
	if settings.ValuesObject != nil {
		addFile("--values=", repofs.NewFile(asJSON(settings.ValuesObject)))
	} else if settings.Values != "" {
		addFile("--values=", repofs.NewFile([]byte(settings.Values)))
	}
	if !isTrue(settings.SkipCRDs) {
		args = append(args, "--include-crds")
	}
	if isTrue(settings.SkipSchemaValidation) {
		args = append(args, "--skip-schema-validation")
	}
	if isTrue(settings.SkipTests) {
		args = append(args, "--skip-tests")
	}
	j.commands = [][]string{append(args, "--", cmp.Or(settings.ReleaseName, l.app.Name), "./"+chartDir)}
}

// argoAPI is in every cluster that has Argo CD.
var argoAPI = []string{api.APIVersion, api.APIVersion + "/AppProject", api.APIVersion + "/Application", api.APIVersion + "/ApplicationSet"}

// clusterFlags describe the cluster to Helm. A source's own settings replace the Renderer's.
func (l *loader) clusterFlags(prefix, kubeVersion string, apiVersions []string) (flags []string) {
	kubeVersion = cmp.Or(kubeVersion, l.renderer.KubeVersion)
	if kubeVersion != "" {
		parsed, err := version.ParseGeneric(kubeVersion)
		if err != nil {
			l.fail(Broken, diag.Position{}, "%q is no version of Kubernetes", kubeVersion)
			return nil
		}
		flags = append(flags, prefix+"kube-version="+parsed.String())
	}
	if len(apiVersions) == 0 {
		apiVersions = slices.Concat(l.renderer.APIVersions, argoAPI)
	}
	for _, apiVersion := range apiVersions {
		flags = append(flags, prefix+"api-versions="+apiVersion)
	}
	return flags
}

// parameterFlags keeps the last value of each name. Argo CD's order is random.
func (l *loader) parameterFlags(parameters []api.HelmParameter) (flags []string) {
	values := map[string]string{}
	for _, p := range parameters {
		flag := "--set="
		if isTrue(p.ForceString) {
			flag = "--set-string="
		}
		values[flag+p.Name] = l.variables.expand(p.Value)
	}
	for _, start := range data.Keys(values) {
		value := values[start]
		if isList := strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}"); !isList {
			value = escapeCommas(value)
		}
		flags = append(flags, start+"="+value)
	}
	return flags
}

// escapeCommas puts a backslash before each comma that has none.
var escapeCommas = strings.NewReplacer(`\,`, `\,`, `,`, `\,`).Replace

var (
	valuesCopy    = regexp.MustCompile(`\bvalues-\d+\.yaml\b`)
	sourceComment = regexp.MustCompile(`(?m)^# Source: [^/\n]+/(.+?)\r?$`)
	templateName  = regexp.MustCompile(`[\w.-]+/((?:charts/[\w.-]+/)*templates/[^\s:)"]+)(?::(\d+))?`)
)

// templateFile returns what messages call a file that Helm names by its path in the chart.
func (j *job) templateFile(inChart string) string { return cmp.Or(j.templates[inChart], j.main) }

// placeInTemplate moves an error of Helm's to the template or the values that it names.
func (j *job) placeInTemplate(problem *Unknown) {
	if m := templateName.FindStringSubmatch(problem.Message); m != nil && j.templates[m[1]] != "" {
		problem.Position.File = j.templates[m[1]]
		problem.Position.Line, _ = strconv.Atoi(m[2]) // It is 0 if there is none.
	}
	if copied := valuesCopy.FindString(problem.Message); j.copies[copied] != nil {
		name := "the values in the Application"
		problem.Position = diag.Position{}
		if i := slices.IndexFunc(j.Inputs, func(in Input) bool { return in.file == j.copies[copied] }); i >= 0 {
			name, problem.Position.File = j.Inputs[i].File, j.Inputs[i].File
		}
		problem.Message = strings.ReplaceAll(problem.Message, copied, name)
	}
	if strings.Contains(problem.Message, "unknown flag") {
		problem.Reason, problem.Cure = MissingProgram, "install Helm 3.16 or later"
	}
}
