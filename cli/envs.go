package cli

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/hba2c/hba2c"
)

type envsCmd struct{}

func (envsCmd) Run(a *app) error {
	var specs []hba2c.Spec
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TASK\tOBSERVATION\tACTION\tTIME LIMIT\tSOLVED AT")
	for _, newEnv := range a.tasks {
		spec, err := describe(newEnv)
		if err != nil {
			return err
		}
		specs = append(specs, spec)
		var actions []string
		for _, f := range spec.Action {
			actions = append(actions, f.String())
		}
		limit, threshold := "-", "-"
		if spec.TimeLimit > 0 {
			limit = strconv.Itoa(spec.TimeLimit)
		}
		if spec.Threshold != nil {
			threshold = fmt.Sprint(*spec.Threshold)
		}
		fmt.Fprintf(table, "%s\t%d values\t%s\t%s\t%s\n", spec.Name, spec.ObservationSize(), strings.Join(actions, ", "), limit, threshold)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	text.WriteString("\nAny Gymnasium task is gym:ID, or gym:MODULE:ID if your own module registers it.\n")
	return a.result(map[string]any{"envs": specs}, text.String())
}
