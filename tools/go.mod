module github.com/goredlock/go-redlock/tools

go 1.26.0

require (
	github.com/stretchr/testify v1.12.1
	github.com/yuin/gopher-lua v1.1.1
	go.yaml.in/yaml/v3 v3.0.6
	golang.org/x/sync v0.25.0
)
