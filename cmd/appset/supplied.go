package main

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/appset/appset/generator"
	"github.com/appset/appset/plugin"
	"github.com/appset/appset/project"
)

const tokenVariable = "APPSET_PLUGIN_TOKEN"

// parseRowFiles reads the values of --params.
func parseRowFiles(values []string) (files []project.RowFile, err error) {
	for _, value := range values {
		kind, file, _ := strings.Cut(value, "=")
		if kind == "" || file == "" {
			return nil, fmt.Errorf("--params %q: want KIND=FILE, such as pullRequest=rows.yaml", value)
		}
		files = append(files, project.RowFile{Kind: kind, File: file})
	}
	return files, nil
}

// pluginClients returns a client for each NAME=URL. Its errors do not repeat
// the value, which may hold a secret.
func pluginClients(values []string) (map[string]generator.Generator, error) {
	clients := map[string]generator.Generator{}
	token := os.Getenv(tokenVariable)
	for _, value := range values {
		name, address, _ := strings.Cut(value, "=")
		parsed, err := url.Parse(address)
		switch {
		case name == "" || err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https":
			return nil, errors.New("--plugin: want NAME=URL, with the generator's configMapRef.name and an http:// or https:// URL")
		case clients[name] != nil:
			return nil, fmt.Errorf("--plugin gives %s twice", name)
		case strings.TrimSpace(token) == "":
			return nil, errors.New("--plugin needs the plugin's token in " + tokenVariable)
		}
		clients[name] = &plugin.Client{URL: address, Token: token}
	}
	return clients, nil
}
