package source_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/appset/appset/api"
	"github.com/appset/appset/source"
)

func archive(chart files) []byte {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	writer := tar.NewWriter(zipper)
	for name, text := range chart {
		_ = writer.WriteHeader(&tar.Header{Name: "db/" + name, Mode: 0o644, Size: int64(len(text))}) // Memory takes all.
		must(writer.Write([]byte(text)))
	}
	_, _ = writer.Close(), zipper.Close()
	return packed.Bytes()
}

var versions = []string{"1.0.0", "1.1.0", "2.0.0"}

// database is a chart whose one resource shows its version.
func database(version string) []byte {
	return archive(files{
		"Chart.yaml": "{apiVersion: v2, name: db, version: " + version + "}", "values.yaml": "",
		"templates/a.yaml": configMap("'db-{{ .Chart.Version }}'"),
	})
}

// needHelm also keeps the user's own repositories and credentials out of the test.
func needHelm(t *testing.T) {
	if _, err := exec.LookPath("helm"); err != nil {
		t.Skip(err)
	}
	for _, variable := range []string{"HELM_CONFIG_HOME", "HELM_CACHE_HOME", "HELM_DATA_HOME", "DOCKER_CONFIG"} {
		t.Setenv(variable, t.TempDir())
	}
}

func runHelm(t *testing.T, args ...string) {
	t.Helper()
	if out, err := exec.CommandContext(t.Context(), "helm", args...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

// helmRepository serves the versions of database, to those who have its password.
func helmRepository(t *testing.T, password string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); given != password {
			w.WriteHeader(http.StatusUnauthorized)
		} else if version, isChart := strings.CutPrefix(r.URL.Path, "/db-"); isChart {
			must(w.Write(database(strings.TrimSuffix(version, ".tgz"))))
		} else {
			fmt.Fprint(w, "apiVersion: v1\nentries:\n  db:\n")
			for _, version := range versions {
				fmt.Fprintf(w, "  - {apiVersion: v2, name: db, version: %s, urls: [db-%[1]s.tgz]}\n", version)
			}
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func withCharts(repo files, dir string, fetch bool) *source.Renderer {
	r := repo.renderer()
	r.OpenChart = (&source.Charts{Dir: dir, Fetch: fetch}).Open
	return r
}

func gives(s *api.Source, version string) testCase {
	return testCase{Source: s, Gives: []string{"ConfigMap live/db-" + version}}
}

// testRemoteCharts takes the address as an Application writes it, and as a chart does.
func testRemoteCharts(t *testing.T, inApplication, inChart string, ifAbsent source.Reason) {
	at := func(version string) *api.Source {
		return &api.Source{RepoURL: inApplication, Chart: "db", TargetRevision: version}
	}
	notFetched := func(version string) testCase {
		return testCase{Source: at(version), Unknown: source.NotHere, Says: "pass --fetch"}
	}
	dir := t.TempDir()
	notFetched("1.0.0").check(t, withCharts(nil, dir, false))
	gives(at("1.0.0"), "1.0.0").check(t, withCharts(nil, dir, true))
	gives(at("1.x"), "1.1.0").check(t, withCharts(nil, dir, true))
	testCase{Source: at("3.0.0"), Unknown: ifAbsent, Says: "cannot be fetched"}.check(t, withCharts(nil, dir, true))

	// A pinned chart now serves with no network. A range may have moved.
	gives(at("1.0.0"), "1.0.0").check(t, withCharts(nil, dir, false))
	notFetched("1.x").check(t, withCharts(nil, dir, false))

	umbrella := files{"app/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: db, version: ^1, repository: '" + inChart + "'}]}"}
	gives(atApp, "1.1.0").check(t, withCharts(umbrella, dir, true))
	inflated := files{"app/kustomization.yaml": "helmCharts: [{name: db, version: 1.0.0, releaseName: db, repo: '" + inChart + "'}]"}
	gives(atApp, "1.0.0").check(t, withCharts(inflated, dir, false))

	for _, kept := range must(filepath.Glob(filepath.Join(dir, "*"))) {
		if err := os.Truncate(kept, 100); err != nil {
			t.Fatal(err)
		}
	}
	notFetched("1.0.0").check(t, withCharts(nil, dir, false))
}

func TestHelmRepository(t *testing.T) {
	needHelm(t)
	url := helmRepository(t, "")
	testRemoteCharts(t, url, url, source.NotFound)
}

func TestRealRegistry(t *testing.T) {
	host := os.Getenv("APPSET_TEST_REGISTRY")
	if host == "" {
		t.Skip("run this under .ci/servers")
	}
	needHelm(t)
	for _, version := range versions {
		file := filepath.Join(t.TempDir(), "db.tgz")
		if err := os.WriteFile(file, database(version), 0o600); err != nil {
			t.Fatal(err)
		}
		runHelm(t, "push", "--plain-http", file, "oci://"+host+"/charts")
	}
	testRemoteCharts(t, host+"/charts", "oci://"+host+"/charts", source.NotHere)
}

func TestTheUsersOwnCredentialsServe(t *testing.T) {
	needHelm(t)
	s := &api.Source{RepoURL: helmRepository(t, "hunter2"), Chart: "db", TargetRevision: "2.0.0"}
	testCase{Source: s, Unknown: source.NotHere, Says: "401"}.check(t, withCharts(nil, "", true))
	runHelm(t, "repo", "add", "private", s.RepoURL, "--username=me", "--password=hunter2")
	gives(s, "2.0.0").check(t, withCharts(nil, "", true))
}

func TestALockThatHelmWroteIsObeyed(t *testing.T) {
	needHelm(t)
	url, dir := helmRepository(t, ""), t.TempDir()
	chart := "{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: db, version: '>=1.0.0 <2', tags: [data], repository: '" + url + "'}]}"
	if err := os.WriteFile(filepath.Join(dir, "Chart.yaml"), []byte(chart), 0o600); err != nil {
		t.Fatal(err)
	}
	runHelm(t, "dependency", "update", dir)
	r := files{"app/Chart.yaml": chart, "app/Chart.lock": string(must(os.ReadFile(filepath.Join(dir, "Chart.lock"))))}.renderer()
	r.OpenChart = func(_ context.Context, _, _, version string) ([]byte, error) { return database(version), nil }
	c := gives(atApp, "1.1.0")
	c.Notices = []string{"not an https one"}
	c.check(t, r)
}

func TestAnArchiveStaysInItsFolder(t *testing.T) {
	repo := files{"app/Chart.yaml": chartFile, "app/charts/db.tgz": string(archive(files{"Chart.yaml": chartFile, "../../../a.yaml": ""}))}
	testCase{Source: atApp, Unknown: source.Broken, Says: "outside the chart"}.check(t, repo.renderer())
}

func TestDownload(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/a.yaml" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, configMap("far"))
	}))
	defer server.Close()
	for name, c := range map[string]testCase{
		"/missing.yaml": {Source: atApp, Unknown: source.NotHere, Says: "404"},
		"/a.yaml":       {Source: atApp, Gives: []string{"ConfigMap live/far"}},
	} {
		r := files{"app/kustomization.yaml": "resources: ['" + server.URL + name + "']"}.renderer()
		r.OpenURL = source.Download
		c.check(t, r)
	}
}
