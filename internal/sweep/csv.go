package sweep

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
)

// writeCSV writes a row for each trial of a batch that is over.
func (p *Plan) writeCSV(w io.Writer, b *batch) error {
	keys := slices.Clone(p.Keys)
	if i := slices.Index(keys, "steps"); i >= 0 {
		keys[i] = "steps_budget" // steps is what the trial made
	}
	rows := [][]string{slices.Concat([]string{"env", "seed"}, keys, []string{"return", "steps", "solved", "train_seconds", "error", "run"})}
	for i, o := range b.outcomes {
		if o == nil {
			continue
		}
		t := b.trials[i]
		row := []string{asText(t.Env.Name), cell(t.Config.Seed)}
		for _, value := range b.candidates[i*len(b.candidates)/len(b.trials)].Values {
			row = append(row, cell(value))
		}
		result, solved := cell(o.Return), ""
		if o.failed() {
			result, solved = "", "false"
		} else if o.Solved != nil {
			solved = cell(*o.Solved)
		}
		rows = append(rows, append(row, result, cell(o.Steps), solved, strconv.FormatFloat(o.TrainSeconds, 'f', 6, 64), asText(headline(o.Error)), t.Run))
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// asText keeps a spreadsheet from reading a cell as a formula.
func asText(text string) string {
	if strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}

// headline shortens an error to one line, without any stack trace.
func headline(message string) string {
	const most = 300
	message, _, _ = strings.Cut(message, "\n\ngoroutine ")
	runes := []rune(strings.Join(strings.Fields(message), " "))
	if len(runes) > most { // Python's own error comes last
		return string(runes[:most/2]) + " … " + string(runes[len(runes)-most/2:])
	}
	return string(runes)
}
