package projectfile

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/appset/appset"
	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/gitrepo"
	"github.com/appset/appset/internal/generators"
	"github.com/appset/appset/internal/suggest"
)

// check finds what is wrong with a file whose values all have the right type.
func (r *reader) check(file *File) {
	r.checkSettings(&file.Settings)
	named := map[string]bool{}
	for i := range file.Installations {
		in := &file.Installations[i]
		if named[in.Name.Value] {
			r.errorf(in.Name.At, "", "two installations are named %q", in.Name.Value)
		}
		named[in.Name.Value] = true
		r.checkSettings(&in.Settings)
	}
}

func (r *reader) checkSettings(s *Settings) {
	if name := s.Namespace.Value; name != "" && len(validation.IsDNS1123Label(name)) > 0 {
		r.errorf(s.Namespace.At, "", "the namespace %q must have at most 63 lower-case letters, digits and inner hyphens", name)
	}
	if err := CheckPolicy(s.ControllerPolicy.Value); err != nil {
		r.errorf(s.ControllerPolicy.At, "", "%v", err)
	}
	if err := checkKubeVersion(s.KubeVersion.Value); err != nil {
		r.errorf(s.KubeVersion.At, "", "%v", err)
	}
	for _, glob := range slices.Concat(s.Exclude, s.Opaque) {
		if !doublestar.ValidatePattern(glob.Value) {
			r.errorf(glob.At, "", "%q is not a glob", glob.Value)
		}
	}
	for _, source := range s.Sources {
		switch {
		case (source.Kustomize.Value == "") == (source.Helm.Value == ""):
			r.errorf(source.At, "", "a source needs either kustomize or helm")
		case source.Helm.Value == "" && (source.ValueFiles != nil || source.Values != nil || source.ReleaseName.Value != ""):
			r.errorf(source.At, "", "valueFiles, values and releaseName are for a helm source")
		}
	}
	for _, rows := range s.Params {
		// Any other kind is taken for one of the caller's own.
		if hint := otherName(rows.Kind.Value, generators.SuppliedKinds); hint != "" {
			r.errorf(rows.Kind.At, "", "there is no generator of the kind %q", rows.Kind.Value).Hint = hint
		}
	}
	for i, repo := range s.Repos {
		conflicts := func(earlier Repo) bool {
			return gitrepo.SameURL(earlier.URL.Value, repo.URL.Value) && earlier.Dir.Value != repo.Dir.Value
		}
		if slices.ContainsFunc(s.Repos[:i], conflicts) {
			r.errorf(repo.URL.At, "", "two folders stand for %s", gitrepo.Redact(repo.URL.Value))
		}
	}
}

// CheckPolicy fails unless a text is empty or a policy of the ApplicationSet controller.
func CheckPolicy(policy string) error {
	if !slices.Contains([]api.ApplicationsSync{"", api.Sync, api.CreateOnly, api.CreateUpdate, api.CreateDelete}, api.ApplicationsSync(policy)) {
		return fmt.Errorf("there is no policy %q; the policies are sync, create-only, create-update and create-delete", policy)
	}
	return nil
}

// checkKubeVersion fails unless a text is empty or a version of Kubernetes.
func checkKubeVersion(text string) error {
	if _, err := version.ParseGeneric(text); text != "" && err != nil {
		return fmt.Errorf("%q is no version of Kubernetes, such as 1.33", text)
	}
	return nil
}

func codeNames() []string {
	names := []string{string(diag.Every)}
	for _, code := range diag.Codes() {
		names = append(names, string(code))
	}
	return names
}

// parseCode returns the code with the given name, which may be "all".
func parseCode(name string) (diag.Code, error) {
	if slices.Contains(codeNames(), name) {
		return diag.Code(name), nil
	}
	if hint := suggest.Hint(name, codeNames()); hint != "" {
		return "", fmt.Errorf("there is no code %q; %s", name, hint)
	}
	return "", fmt.Errorf("there is no code %q; 'appset validate -o json' gives the code of each message", name)
}

func limitNames() (names []string) {
	for _, f := range reflect.VisibleFields(reflect.TypeFor[appset.Limits]()) {
		names = append(names, f.Name)
	}
	return names
}

// parseLimit returns the value of a limit, which may have a suffix as in 256Mi.
func parseLimit(name, number string) (int64, error) {
	field, known := reflect.TypeFor[appset.Limits]().FieldByName(name)
	if !known {
		return 0, errors.New("the limits are " + strings.Join(limitNames(), ", "))
	}
	quantity, err := resource.ParseQuantity(number)
	n, isWhole := quantity.AsInt64()
	if err != nil || !isWhole || n <= 0 || field.Type.OverflowInt(n) {
		return 0, errors.New("want a whole number above 0, such as 5000 or 256Mi")
	}
	return n, nil
}

// Fill sets each of the limits that is still zero to its value in l.
func (l Limits) Fill(limits *appset.Limits) {
	for name, n := range l {
		if field := reflect.ValueOf(limits).Elem().FieldByName(name); field.IsZero() {
			field.SetInt(n)
		}
	}
}
