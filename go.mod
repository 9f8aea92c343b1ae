module github.com/hba2c/hba2c

go 1.26.0

require (
	github.com/agnivade/levenshtein v1.2.2
	github.com/nlpodyssey/safetensors v0.0.0-20250209183917-bfb01cc25f7c
	golang.org/x/sys v0.51.0
	pgregory.net/rapid v1.3.0
)

require gonum.org/v1/gonum v0.18.0
