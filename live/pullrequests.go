package live

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/generator"
	"github.com/appset/appset/internal/provider"
	"github.com/appset/appset/live/internal/githost"
	"github.com/appset/appset/params"
)

func (c *Client) pullRequests(ctx context.Context, request generator.Request) ([]generator.Row, error) {
	spec := request.Spec.PullRequest
	settings, problems := provider.DecodePullRequests(spec)
	rules, err := compileRules(request, problems)
	if err != nil {
		return nil, err
	}
	source := githost.ForPullRequests(settings)
	if source == nil {
		return nil, errors.New("it names no provider: set github, gitlab, gitea, bitbucket, bitbucketServer or azuredevops")
	}
	conn, err := c.connect(ctx, request, source.Server())
	if err != nil {
		return nil, err
	}

	// Without the manifest's token the list is still whole or absent. But then a
	// 404 may hide a private repository, so it is not forgiven.
	pulls, err := source.PullRequests(ctx, conn.API)
	mayBeAbsent := spec.ContinueOnRepoNotFoundError != nil && *spec.ContinueOnRepoNotFoundError && !conn.lacksToken
	if forgiven := mayBeAbsent && errors.Is(err, githost.ErrNoRepository); err != nil && !forgiven {
		return nil, conn.explain(err)
	}
	checker, canCheck := source.(githost.RepositoryChecker)
	if canCheck && len(pulls) == 0 && !mayBeAbsent && checker.LacksRepository(ctx, conn.API) {
		request.Warn(diag.Generator, "there is no repository "+conn.host.Subject()+", which Argo CD takes for one with no pull requests; letter case counts")
	}

	candidates := make([]candidate, len(pulls))
	for i, pull := range pulls {
		number := strconv.FormatInt(pull.Number, 10)
		row := params.Map{
			"number": number, "title": pull.Title, "author": pull.Author,
			"branch": pull.Branch, "target_branch": pull.TargetBranch, "head_sha": pull.HeadSHA,
		}
		if conn.host.Service != githost.GitLab { // GitLab has applied the labels, by rules of its own.
			row["labels"] = pull.Labels
		}
		rejection, _ := rules.Reject(row, nil) // only looking for a path can fail
		row["labels"] = slices.Clone(pull.Labels)
		if request.Mode != api.GoTemplate {
			delete(row, "labels")
		}
		candidates[i] = candidate{generator.Row{Params: row, Source: "pull request " + number}, rejection, pull.Difference, pull.Size()}
	}
	return finish(request, candidates)
}
