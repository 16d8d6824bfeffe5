package admin

import (
	"archive/zip"
	"bufio"
	"encoding/xml"
	"fmt"
	"io"
	"regexp"
)

const workbookType = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

// maxSheetRows is the most that a spreadsheet opens.
const maxSheetRows = 1 << 20

// table calls write on each of its rows, until one call fails.
type table func(write func([]cell) error) error

// cell is a value in a table: text, or the digits of a number. An empty one is unknown.
type cell struct {
	value    string
	isNumber bool
}

// workbookParts is what ECMA-376 requires around a single sheet.
var workbookParts = [...]struct{ name, content string }{
	{"[Content_Types].xml", `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">` +
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
		`<Override PartName="/xl/workbook.xml" ContentType="` + workbookType + `.main+xml"/>` +
		`<Override PartName="/xl/worksheets/sheet1.xml" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"/></Types>`},
	{"_rels/.rels", relationship("officeDocument", "xl/workbook.xml")},
	{"xl/_rels/workbook.xml.rels", relationship("worksheet", "worksheets/sheet1.xml")},
	{"xl/workbook.xml", `<workbook xmlns="` + sheetNamespace + `" xmlns:r="` + relationshipTypes + `">` +
		`<sheets><sheet name="Usage" sheetId="1" r:id="rId1"/></sheets></workbook>`},
}

const (
	sheetNamespace    = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
	relationshipTypes = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
)

func relationship(kind, target string) string {
	return `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">` +
		`<Relationship Id="rId1" Type="` + relationshipTypes + "/" + kind + `" Target="` + target + `"/></Relationships>`
}

// characterCode is how the format escapes a character, so text that looks like one must itself be escaped.
var characterCode = regexp.MustCompile(`_(x[[:xdigit:]]{4})`)

// writeWorkbook writes a table as an .xlsx file. Its cells have types, so a spreadsheet neither runs nor retypes text.
func writeWorkbook(w io.Writer, rows table) error {
	archive := zip.NewWriter(w)
	for _, part := range workbookParts {
		file, err := archive.Create(part.name)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(file, xml.Header+part.content); err != nil {
			return err
		}
	}
	file, err := archive.Create("xl/worksheets/sheet1.xml")
	if err != nil {
		return err
	}
	if err := writeSheet(bufio.NewWriter(file), rows); err != nil {
		return err
	}
	return archive.Close()
}

// writeSheet checks few of its writes, since the writer keeps returning the first error.
func writeSheet(w *bufio.Writer, rows table) error {
	fmt.Fprint(w, xml.Header, `<worksheet xmlns="`, sheetNamespace, `"><sheetFormatPr defaultColWidth="22" defaultRowHeight="15"/><sheetData>`)
	n := 0
	err := rows(func(row []cell) error {
		n++
		fmt.Fprintf(w, `<row r="%d">`, n)
		for j, c := range row {
			switch {
			case c.value == "":
			case c.isNumber:
				fmt.Fprintf(w, `<c r="%s%d"><v>%s</v></c>`, columnName(j), n, c.value)
			default:
				fmt.Fprintf(w, `<c r="%s%d" t="inlineStr"><is><t xml:space="preserve">`, columnName(j), n)
				_ = xml.EscapeText(w, []byte(characterCode.ReplaceAllString(c.value, "_x005F_$1")))
				fmt.Fprint(w, `</t></is></c>`)
			}
		}
		_, err := w.WriteString(`</row>`)
		return err
	})
	if err != nil {
		return err
	}
	fmt.Fprint(w, `</sheetData></worksheet>`)
	return w.Flush()
}

// columnName counts from A to Z, and on from AA.
func columnName(index int) (name string) {
	for ; index >= 0; index = index/26 - 1 {
		name = string(rune('A'+index%26)) + name
	}
	return name
}
