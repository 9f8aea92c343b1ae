// Package page builds HTML pages that work offline, on a desktop or a phone.
// Every string given to it is shown as text.
package page

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"

	"github.com/hba2c/hba2c/internal/atomicfile"
	"github.com/hba2c/hba2c/internal/chart"
)

//go:embed page.html
var source string

// A Page is built from the top down. Figures that follow one another share rows.
type Page struct {
	title  string
	blocks []block
}

type block struct {
	Kind    string
	Text    string
	Title   string
	Level   Level
	Table   Table
	Figures []figure
}

type figure struct {
	chart.Figure
	Title, Caption string
	Image          template.URL
}

// A Table scrolls sideways if it cannot fit.
type Table struct {
	Title  string
	Head   []string
	Rows   [][]string
	Levels []Level // optional: a colour for each row
	Folded bool    // show only the title until it is clicked
}

// A Level is the colour of a notice or a row.
type Level string

// The levels. The zero Level is neutral.
const (
	Info    Level = ""
	Good    Level = "good"
	Warning Level = "warning"
	Bad     Level = "bad"
)

// New starts a page.
func New(title string) *Page { return &Page{title: title} }

func (p *Page) add(b block) { p.blocks = append(p.blocks, b) }

// Section adds a heading.
func (p *Page) Section(title string) { p.add(block{Kind: "section", Title: title}) }

// Subsection adds a smaller heading.
func (p *Page) Subsection(title string) { p.add(block{Kind: "subsection", Title: title}) }

// Text adds a paragraph.
func (p *Page) Text(text string) { p.add(block{Kind: "text", Text: text}) }

// Code adds a command or the text of a file, with its lines kept.
func (p *Page) Code(text string) { p.add(block{Kind: "code", Text: text}) }

// Notice adds a coloured box, whose text starts with the title in bold.
func (p *Page) Notice(level Level, title, text string) {
	p.add(block{Kind: "notice", Level: level, Title: title, Text: text})
}

// Table adds a table.
func (p *Page) Table(t Table) { p.add(block{Kind: "table", Table: t}) }

// Chart adds a figure. The caption may be empty.
func (p *Page) Chart(title, caption string, c chart.Chart) {
	p.figure(figure{Figure: c.Draw(), Title: title, Caption: caption})
}

// GIF adds an animation as a figure.
func (p *Page) GIF(title, caption string, gif []byte) {
	url := "data:image/gif;base64," + base64.StdEncoding.EncodeToString(gif)
	p.figure(figure{Title: title, Caption: caption, Image: template.URL(url)})
}

func (p *Page) figure(f figure) {
	if len(p.blocks) == 0 || p.blocks[len(p.blocks)-1].Kind != "figures" {
		p.add(block{Kind: "figures"})
	}
	row := &p.blocks[len(p.blocks)-1]
	row.Figures = append(row.Figures, f)
}

// Write writes the page as one HTML document.
func (p *Page) Write(w io.Writer) error {
	shell := template.Must(template.New("page").Parse(source))
	return shell.Execute(w, map[string]any{"Title": p.title, "Blocks": p.blocks})
}

// IsPage reports whether a file is one that this package wrote.
func IsPage(r io.Reader) bool {
	head, _ := io.ReadAll(io.LimitReader(r, 200)) // what cannot be read is not one
	return bytes.Contains(head, []byte(`<meta name="generator" content="hba2c">`))
}

// Save writes the page to a file, which it replaces atomically.
func (p *Page) Save(path string) error { return atomicfile.Write(path, p.Write) }
