package githost

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"code.gitea.io/sdk/gitea"

	"github.com/appset/appset/internal/provider"
	"github.com/appset/appset/live/internal/rest"
)

// Gitea has no public server.
var Gitea = &Service{
	Key:         "gitea",
	tokenHeader: "Authorization",
	scheme:      "token ",
	join:        func(api *url.URL, _ Server) { api.Path += giteaPath },
}

const (
	giteaPath = "/api/v1"

	// Argo CD asks for one page and names no size, so it gets Gitea's default.
	giteaDefaultPage = 30
)

func pastGiteasFirstPage(what string) string {
	return fmt.Sprintf("Argo CD reads only the first page of Gitea's %s (%d by default)", what, giteaDefaultPage)
}

func giteaServer(s provider.GiteaServer, names ...Name) Server {
	return Server{Service: Gitea, API: s.API, Secret: s.TokenRef, Insecure: s.Insecure, Names: names}
}

func giteaClient(ctx context.Context, api *rest.API) *gitea.Client {
	client, _ := gitea.NewClient(strings.TrimSuffix(api.Base.String(), giteaPath), // only the check of the version can fail
		gitea.SetGiteaVersion(""), gitea.SetHTTPClient(api.HTTPClient()), gitea.SetContext(ctx))
	return client
}

// giteaList reads a list through one of the client's methods. Gitea caps the size
// of a page silently, and sends no Link header for labels, so its count decides.
func giteaList[From any, To rest.Item](ctx context.Context, api *rest.API, key string, to func(*From) To,
	list func(gitea.ListOptions) ([]*From, *gitea.Response, error),
) ([]To, error) {
	var read int
	return rest.List(ctx, api, key, func(number int) (page rest.Page[To, int], err error) {
		if number == 0 {
			number, read = 1, 0
		}
		items, response, err := list(gitea.ListOptions{Page: number, PageSize: 50})
		if err != nil {
			return page, err
		}
		total, err := strconv.Atoi(response.Header.Get("X-Total-Count"))
		counted := err == nil
		page.Items = convert(items, to)
		// Gitea counts repositories before it checks the caller's rights, so their total may be too high.
		if _, mayHideSome := any(items).([]*gitea.Repository); !mayHideSome {
			page.Total = total
		}
		read += len(items)
		page.Next, err = nextPageNumber(response.Header)
		if response.Header.Get("Link") == "" && len(items) > 0 && (!counted || read < total) {
			page.Next = number + 1
		}
		return page, err
	})
}

type giteaRepository struct{ *provider.GiteaPullRequests }

func (r giteaRepository) Server() Server {
	return giteaServer(r.GiteaServer, Name{"owner", r.Owner}, Name{"repo", r.Repo})
}

func (r giteaRepository) PullRequests(ctx context.Context, api *rest.API) ([]PullRequest, error) {
	pulls, err := giteaList(ctx, api, rest.Key("pulls", r.Owner, r.Repo), giteaPullRequest,
		func(page gitea.ListOptions) ([]*gitea.PullRequest, *gitea.Response, error) {
			return giteaClient(ctx, api).ListRepoPullRequests(r.Owner, r.Repo, gitea.ListPullRequestsOptions{ListOptions: page, State: gitea.StateOpen})
		})
	pulls = slices.Clone(pulls)
	for i := giteaDefaultPage; i < len(pulls); i++ {
		pulls[i].Difference = pastGiteasFirstPage("pull requests")
	}
	return orNoRepository(pulls, err)
}

func giteaPullRequest(p *gitea.PullRequest) PullRequest {
	pull := PullRequest{
		Number: p.Index, Title: p.Title, Author: valueOf(p.Poster).UserName,
		Branch: valueOf(p.Head).Ref, TargetBranch: valueOf(p.Base).Ref, HeadSHA: valueOf(p.Head).Sha,
	}
	for _, label := range p.Labels {
		pull.Labels = append(pull.Labels, valueOf(label).Name)
	}
	return pull
}

type giteaOrganization struct{ *provider.GiteaRepositories }

func (o giteaOrganization) Server() Server { return giteaServer(o.GiteaServer, Name{"owner", o.Owner}) }

func (o giteaOrganization) Repositories(ctx context.Context, api *rest.API) ([]Repository, error) {
	to := func(r *gitea.Repository) Repository {
		return Repository{
			ID: r.ID, Organization: o.Owner, Name: r.Name, DefaultBranch: r.DefaultBranch,
			SSHURL: r.SSHURL, HTTPSURL: r.HTMLURL, archived: r.Archived,
		}
	}
	repos, err := giteaList(ctx, api, rest.Key("repos", o.Owner), to,
		func(page gitea.ListOptions) ([]*gitea.Repository, *gitea.Response, error) {
			return giteaClient(ctx, api).ListOrgRepos(o.Owner, gitea.ListOrgReposOptions{ListOptions: page})
		})
	if rest.IsNotFound(err) {
		return nil, fmt.Errorf("%w; the owner must be an organization, not a user", err)
	}
	repos = slices.Clone(repos)
	for i := giteaDefaultPage; i < len(repos); i++ {
		repos[i].Difference = pastGiteasFirstPage("repositories")
	}
	return slices.DeleteFunc(repos, func(r Repository) bool { return r.archived && o.ExcludeArchivedRepos }), err
}

// giteaLabel is an issue label. Two of a repository may have one name.
type giteaLabel struct {
	id   int64
	name string
}

func (l giteaLabel) Size() int64 { return size(l.name) }

func (l giteaLabel) Identity() string {
	if l.name == "" {
		return ""
	}
	return rest.Key(l.id, l.name)
}

func (o giteaOrganization) WithLabels(ctx context.Context, api *rest.API, repo Repository) (Repository, error) {
	labels, err := giteaList(ctx, api, rest.Key("labels", repo.Identity()), func(l *gitea.Label) giteaLabel { return giteaLabel{l.ID, l.Name} },
		func(page gitea.ListOptions) ([]*gitea.Label, *gitea.Response, error) {
			return giteaClient(ctx, api).ListRepoLabels(o.Owner, repo.Name, gitea.ListLabelsOptions{ListOptions: page})
		})
	for _, label := range labels {
		repo.Labels = append(repo.Labels, label.name)
	}
	if len(labels) > giteaDefaultPage {
		repo.Difference = cmp.Or(repo.Difference, pastGiteasFirstPage("labels"))
	}
	return repo, err
}

func (o giteaOrganization) Branches(ctx context.Context, api *rest.API, repo Repository) ([]Branch, error) {
	to := func(b *gitea.Branch) Branch { return Branch{Name: valueOf(b).Name, SHA: valueOf(valueOf(b).Commit).ID} }
	if !o.AllBranches {
		branches, err := oneBranch(ctx, api, rest.Key("default branch", repo.Identity()), func() (Branch, error) {
			branch, _, err := giteaClient(ctx, api).GetRepoBranch(o.Owner, repo.Name, repo.DefaultBranch)
			return to(branch), err
		})
		return branches, explainMissingDefault(repo, err)
	}
	branches, err := giteaList(ctx, api, rest.Key("branches", repo.Identity()), to,
		func(page gitea.ListOptions) ([]*gitea.Branch, *gitea.Response, error) {
			branches, response, err := giteaClient(ctx, api).ListRepoBranches(o.Owner, repo.Name, gitea.ListRepoBranchesOptions{ListOptions: page})
			if errors.Is(err, rest.ErrNull) && page.Page == 1 { // The repository is empty.
				return nil, &gitea.Response{Response: &http.Response{}}, nil
			}
			return branches, response, err
		})
	return markFrom(giteaDefaultPage, branches, pastGiteasFirstPage("branches")), err
}

func (o giteaOrganization) HasPath(ctx context.Context, api *rest.API, repo Repository, branch Branch, path string) (bool, error) {
	// The client has one method for files and one for folders, and each fails on the other kind.
	segments := slices.Concat([]string{"repos", o.Owner, repo.Name, "contents"}, strings.Split(strings.TrimPrefix(path, "/"), "/"))
	return existsAt(ctx, api, api.URL(url.Values{"ref": {branch.Name}}, segments...))
}
