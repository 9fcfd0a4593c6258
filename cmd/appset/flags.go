package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	kubeversion "k8s.io/apimachinery/pkg/util/version"

	"github.com/appset/appset"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/console"
	"github.com/appset/appset/internal/generators"
	"github.com/appset/appset/project"
)

// inputFlags are the flags of every subcommand that runs generators.
type inputFlags struct {
	repos, clusters, params, plugins, exclude []string
	namespace, target, installation, branch   string
	noProject                                 bool
	deny, allow                               codesFlag
	live                                      liveFlags
	fetch, strict, argoCD, newGlobbing        bool
	timeout                                   time.Duration
	limits                                    limitsFlag
	kubeVersion                               string
	apiVersions                               []string
}

func (f *inputFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.repos, "repo", nil, "read a repository from a folder, as `[URL=]DIR`; with no URL, DIR serves every other repository (repeatable)")
	flags.StringVar(&f.branch, "branch", "", "the `NAME` of the one branch that the work tree stands for; any other is read from the clone")
	flags.BoolVar(&f.fetch, "fetch", false, "fetch other repositories, charts and remote bases, into the user's cache")
	flags.StringArrayVar(&f.clusters, "clusters", nil, "a `FILE` of cluster Secrets, or of 'argocd cluster list -o json' (repeatable)")
	flags.StringArrayVar(&f.params, "params", nil, "supply the rows for a kind of generator, as `KIND=FILE`, such as pullRequest=pulls.yaml (repeatable)")
	flags.StringArrayVar(&f.plugins, "plugin", nil, "call a generator plugin, with the token in $"+tokenVariable+": `NAME=URL` (repeatable)")
	flags.StringArrayVar(&f.exclude, "exclude", nil, "in searching a folder, pass over the paths in it that match a `GLOB` (repeatable)")
	flags.StringVarP(&f.namespace, "namespace", "n", "", "the `NAMESPACE` of sets that name none")
	flags.StringVar(&f.installation, "installation", "", "read only the project file's installation of this `NAME`")
	flags.BoolVar(&f.noProject, "no-project", false, "ignore the project file, .appset.yaml")
	flags.StringVar(&f.kubeVersion, "kube-version", "", "the cluster's `VERSION` of Kubernetes, for Helm")
	flags.StringSliceVar(&f.apiVersions, "api-versions", nil, "an API of the cluster, for Helm, as `GROUP/VERSION[/KIND]` (repeatable, or with commas)")
	f.addCommonTo(cmd)
	f.live.addTo(cmd)
	flags.BoolVar(&f.argoCD, "argocd", false, "do as stock Argo CD does: refuse the additions and reproduce the differences")
	flags.BoolVar(&f.newGlobbing, "new-globbing", false, "read git.files patterns as globs in which only ** crosses a slash")
	flags.DurationVar(&f.timeout, "timeout", 0, "give up after a `DURATION` such as 30s (default: never)")

	cmd.ValidArgsFunction = completeManifests
	complete(cmd, "repo", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
	complete(cmd, "clusters", completeManifests)
	complete(cmd, "params", completeKinds)
	for _, name := range []string{"plugin", "exclude", "namespace", "installation", "branch", "timeout"} {
		complete(cmd, name, cobra.NoFileCompletions)
	}
}

// addCommonTo adds the flags that export has too.
func (f *inputFlags) addCommonTo(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.strict, "strict", false, "make each warning an error")
	cmd.Flags().Var(&f.limits, "limit", "change a limit, as in RunBytes=256Mi or Rows=5000 (repeatable)")
	cmd.Flags().Var(&f.deny, "deny", "make the warnings and notices with a code, or all of them, errors (repeatable)")
	cmd.Flags().Var(&f.allow, "allow", "do not report the warnings and notices with a code (repeatable)")
	complete(cmd, "limit", cobra.NoFileCompletions)
	for _, name := range []string{"deny", "allow"} {
		complete(cmd, name, cobra.FixedCompletions(codeNames(), cobra.ShellCompDirectiveNoFileComp))
	}
}

func (f *inputFlags) addTargetTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.target, "target", "",
		"refuse what your Argo CD would strip; `RELEASE|FILE` is a release such as 2.8, or a file with its Application CRD, ApplicationSet CRD or both")
}

// config returns what the flags say. It fails for a call that is wrong whatever
// its files hold.
func (f *inputFlags) config(cmd *cobra.Command, paths []string, progress io.Writer) (c project.Config, err error) {
	c = project.Config{
		Paths: paths, Stdin: cmd.InOrStdin(), Installation: f.installation, NoProjectFile: f.noProject,
		Exclude: f.exclude, Clusters: f.clusters, Namespace: f.namespace, Target: f.target, Limits: f.limits.Limits,
		Branch: f.branch, Policy: diag.Policy{Strict: f.strict, Deny: f.deny, Allow: f.allow},
		KubeVersion: f.kubeVersion, APIVersions: f.apiVersions, Progress: console.Counter(progress, "Applications rendered"),
	}
	if cmd.Flags().Changed("argocd") {
		c.ArgoCD = &f.argoCD
	}
	if cmd.Flags().Changed("new-globbing") {
		c.NewGlobbing = &f.newGlobbing
	}
	useCache(&c, f.fetch, progress)
	if c.Rows, err = parseRowFiles(f.params); err != nil {
		return c, err
	}
	if c.Repos, err = parseRepos(f.repos); err != nil {
		return c, err
	}
	if c.Plugins, err = pluginClients(f.plugins); err != nil {
		return c, err
	}
	if err := f.check(c); err != nil {
		return c, err
	}
	err = f.live.configure(&c, progress)
	return c, err
}

func (f *inputFlags) check(c project.Config) error {
	if f.timeout < 0 {
		return errors.New("--timeout cannot be negative")
	}
	if f.namespace != "" && len(validation.IsDNS1123Label(f.namespace)) > 0 {
		return fmt.Errorf("--namespace %q: want at most 63 lower-case letters, digits and inner hyphens", f.namespace)
	}
	if _, err := kubeversion.ParseGeneric(f.kubeVersion); f.kubeVersion != "" && err != nil {
		return fmt.Errorf("--kube-version %q: want a version such as 1.33", f.kubeVersion)
	}
	for _, glob := range f.exclude {
		if !doublestar.ValidatePattern(glob) {
			return fmt.Errorf("--exclude %q is not a glob", glob)
		}
	}
	if f.target != "" && !isFile(f.target) {
		if _, err := appset.ReleaseTarget(f.target); err != nil {
			return fmt.Errorf("--target names no file, so it is taken for a release: %s", diag.All(err)[0].Message)
		}
	}
	files := slices.Concat(c.Paths, c.Clusters, []string{c.Target})
	for _, rows := range c.Rows {
		files = append(files, rows.File)
	}
	if first := slices.Index(files, stdinPath); first >= 0 && slices.Contains(files[first+1:], stdinPath) {
		return errors.New("standard input (-) can be read only once")
	}
	return nil
}

// needManifests lets a call name no path only if a project file does. It is for the commands whose
// output is applied or overwrites files. Those that only report search the repository instead.
func needManifests(cmd *cobra.Command, paths []string) error {
	ignored, _ := cmd.Flags().GetBool("no-project") // false for a command without the flag
	if len(paths) == 0 && (ignored || project.Find(".") == "") {
		return errors.New("name a file or a folder, or - for standard input; or write a project file with 'appset init'")
	}
	return nil
}

// A format is the value of --output.
type format struct {
	chosen  string
	choices []string
}

// addFormat adds --output. The first choice is the default.
func addFormat(cmd *cobra.Command, choices ...string) *format {
	f := &format{chosen: choices[0], choices: choices}
	cmd.Flags().VarP(f, "output", "o", "the format of the output")
	complete(cmd, "output", cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
	return f
}

func (f *format) String() string { return f.chosen }
func (f *format) Type() string   { return strings.Join(f.choices, "|") }

func (f *format) Set(value string) error {
	if !slices.Contains(f.choices, value) {
		return fmt.Errorf("want one of %s", strings.Join(f.choices, ", "))
	}
	f.chosen = value
	return nil
}

func complete(cmd *cobra.Command, flag string, with cobra.CompletionFunc) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, with))
}

var completeManifests = cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt)

func completeKinds(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if strings.Contains(typed, "=") {
		return nil, cobra.ShellCompDirectiveDefault
	}
	var kinds []cobra.Completion
	for _, kind := range generators.SuppliedKinds {
		kinds = append(kinds, kind+"=")
	}
	return kinds, cobra.ShellCompDirectiveNoSpace | cobra.ShellCompDirectiveNoFileComp
}
