package claims

import (
	"fmt"
	"html"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/hba2c/hba2c/internal/atomicfile"
	"github.com/hba2c/hba2c/internal/page"
)

// PageFile is the name of the page that Save writes.
const PageFile = "index.html"

var levels = map[Verdict]page.Level{Holds: page.Good, Vacuous: page.Warning, InPart: page.Warning, Fails: page.Bad}

// Save writes the page, which stands alone, and each of its plots as an SVG
// file. It replaces files of the same names.
func (r *Report) Save(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, finding := range r.Findings {
		for _, f := range finding.figures {
			if err := atomicfile.Write(filepath.Join(dir, f.file+".svg"), f.writeSVG); err != nil {
				return err
			}
		}
	}
	return r.page().Save(filepath.Join(dir, PageFile))
}

func (r *Report) page() *page.Page {
	p := page.New("HB-A2C: the paper's claims, measured")
	p.Text("Dong, Zhang, Wang, Cui and Hu prove a rate for heavy-ball actor-critic (arXiv 2408.06945), and run no experiments. " +
		"Here the product's own update runs on problems that can be solved exactly. Numbers in brackets are the paper's equations. " +
		"A claim holds if all its checks pass, and fails if none does. This page was made by:")
	command := fmt.Sprint("hba2c lab paper --seed ", r.Seed)
	if r.Quick {
		command += " --quick"
	}
	if p.Code(command); r.Quick {
		p.Notice(page.Warning, "A quick run.", "Its experiments are too small for their verdicts to mean much.")
	}
	summary := page.Table{Head: []string{"Claim", "Verdict", "What it says"}}
	for _, f := range r.Findings {
		summary.Rows, summary.Levels = append(summary.Rows, []string{f.Claim, string(f.Verdict), f.Statement}), append(summary.Levels, levels[f.Verdict])
	}
	p.Table(summary)
	for _, f := range r.Findings {
		f.addTo(p)
	}
	return p
}

func (f Finding) addTo(p *page.Page) {
	p.Section(f.Claim)
	p.Notice(levels[f.Verdict], "It "+string(f.Verdict)+".", "The claim: "+f.Statement)
	checks := page.Table{Head: []string{"Check", "Passed", "Measured"}}
	for _, c := range f.Checks {
		answer, level := "no", page.Bad
		if c.Passed {
			answer, level = "yes", page.Good
		}
		checks.Rows, checks.Levels = append(checks.Rows, []string{c.Test, answer, c.Measured}), append(checks.Levels, level)
	}
	p.Table(checks)
	for _, paragraph := range f.method {
		p.Text(paragraph)
	}
	for _, figure := range f.figures {
		p.Chart(figure.title, figure.caption, figure.chart)
	}
	for _, table := range f.tables {
		p.Table(table)
	}
}

// writeSVG adds what the page would put around the figure: a white ground, its
// title above, and its legend below in two columns.
func (f figure) writeSVG(w io.Writer) error {
	const line = 16
	drawn := f.chart.Draw()
	width, height := 360, 0.0
	if _, box, found := strings.Cut(string(drawn.SVG), `viewBox="0 0 `); found {
		if _, err := fmt.Sscanf(box, "%d %g", &width, &height); err != nil {
			return err
		}
	}
	var body strings.Builder
	for i, key := range drawn.Legend {
		x, y, dashes := 10+i%2*(width/2-20), height+float64(line*(2+i/2)), "none"
		if key.Dashed {
			dashes = "4 2"
		}
		fmt.Fprintf(&body, `<path d="M%d %gh16" stroke="%s" stroke-width="2" stroke-dasharray="%s"/><text x="%d" y="%g">%s</text>`+"\n",
			x, y, key.Color, dashes, x+20, y+4, html.EscapeString(key.Name))
	}
	_, err := fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %g" width="400" font-family="Arial,sans-serif" font-size="11">
<rect width="100%%" height="100%%" fill="#fff"/><text x="10" y="14" font-weight="bold">%s</text>
<svg y="22" width="%[1]d" height="%[4]g">%s</svg>
%s</svg>
`, width, height+float64(line*(2+(len(drawn.Legend)+1)/2)), html.EscapeString(f.title), height, drawn.SVG, &body)
	return err
}
