package project

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"sync"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/generator"
	"github.com/appset/appset/internal/askonce"
	"github.com/appset/appset/internal/config"
	"github.com/appset/appset/internal/memo"
	"github.com/appset/appset/internal/repofs"
	"github.com/appset/appset/internal/setup"
	"github.com/appset/appset/source"
)

// Twins returns two Configs like c that share their answers, for the two sides of a
// comparison. An answer that changed between the sides would pass for a part of the
// change. A source that is the same on both is also built once.
func (c Config) Twins() (first, second Config) {
	c.Fetch = askonce.Inputs(setup.Inputs{Repos: c.Fetch}).Repos
	c.OCI = askonce.Inputs(setup.Inputs{Repos: c.OCI}).Repos
	c.Builds, c.Charts, c.Plugins = cmp.Or(c.Builds, &source.Cache{}), cmp.Or(c.Charts, &source.Charts{}), askingOnce(c.Plugins)
	first, second = c, c
	if c.Stdin != nil {
		read := sync.OnceValues(func() ([]byte, error) {
			return repofs.ReadAll(stdinName, c.Stdin, config.Limits(c.Limits).OrDefault().InputBytes)
		})
		first.Stdin, second.Stdin = &replay{read: read}, &replay{read: read}
	}
	return first, second
}

// A replay gives what one reading of another reader gave.
type replay struct {
	read   func() ([]byte, error)
	offset int
}

func (r *replay) Read(p []byte) (int, error) {
	content, err := r.read()
	n := copy(p, content[r.offset:])
	r.offset += n
	if r.offset < len(content) {
		return n, nil
	}
	return n, cmp.Or(err, io.EOF)
}

// askingOnce differs from package askonce in that it repeats the warnings too.
func askingOnce(plugins map[string]generator.Generator) map[string]generator.Generator {
	type reply struct {
		rows     []generator.Row
		warnings []diag.Diagnostic
	}
	once := make(map[string]generator.Generator, len(plugins))
	for name, plugin := range plugins {
		var replies memo.Map[string, reply]
		once[name] = generator.Func(func(ctx context.Context, request generator.Request) ([]generator.Row, error) {
			// This is all that a plugin is sent, and what shapes the rows of its reply.
			key, err := json.Marshal([]any{request.Set.Name, request.Spec.Plugin.Input, request.Mode})
			if err != nil {
				return nil, err
			}
			answer, err := replies.Get(string(key), func() (r reply, err error) {
				recorded := request
				recorded.OnWarning = func(code diag.Code, message string) {
					r.warnings = append(r.warnings, diag.Diagnostic{Code: code, Message: message})
				}
				r.rows, err = plugin.Rows(ctx, recorded)
				return r, err
			})
			for _, warning := range answer.warnings {
				request.Warn(warning.Code, warning.Message)
			}
			return answer.rows, err
		})
	}
	return once
}
