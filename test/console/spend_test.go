//go:build console

package console

import (
	"archive/zip"
	"encoding/xml"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"drover/test/harness"
)

// retyped are names that a spreadsheet changes when it opens a CSV.
var retyped = []string{"007", "3/4", "TRUE", "Zoë", "=1+1"}

func whatSpent(b *tab, s site) {
	for _, user := range retyped {
		s.Chat(hello("auto"), "x-gateway-user", user).Want(200)
	}
	for range 45 {
		s.Chat(hello("large")).Want(200)
	}
	s.ask("mystery", "")
	today := time.Now().UTC()

	b.check("a route's saving stands apart", func(b *tab) {
		b.visit("overview?range=7d")
		b.sees(".stats .card", "Saved", "9% below the baseline", "Routes alone: 90% below")
		b.sees("tr", "auto", "90% below the baseline")
		b.shoot("route-savings")
		b.click("auto")
		b.sees(".stats .card", "Saved", "90% below the baseline")
		b.visit("overview?by=route&range=7d")
		b.sees("tr", "auto", "90% below the baseline")
	})
	b.check("months and dates", func(b *tab) {
		b.click("Last month")
		b.hasValue("to", today.AddDate(0, 0, -today.Day()).Format(time.DateOnly))
		b.sees("main", "No requests in this period")
		b.click("This month")
		b.hasValue("from", today.Format("2006-01")+"-01")
		b.sees(".stats .card", "Requests", "51")
		b.set("from", "2020-02-02")
		b.set("to", "2020-02-01")
		b.click("Show")
		b.sees("[role=alert]", "To is before From")
		b.set("to", "2020-02-29")
		b.click("Show")
		b.sees("main", "No requests in this period")
	})
	b.check("the period, filters and page follow to a request and back", func(b *tab) {
		from, to := today.AddDate(0, 0, -3).Format(time.DateOnly), today.AddDate(0, 0, 1).Format(time.DateOnly)
		b.visit("overview?by=key&from=" + from + "&to=" + to)
		b.click("51")
		b.hasRows(50)
		b.click("Older")
		b.hasRows(1)
		b.do(chromedp.Click(chromedp.CSS("tbody a")))
		b.click("← Requests")
		b.hasRows(1)
		b.hasValue("key", "shop")
		b.hasValue("from", from)
		b.hasValue("to", to)
		b.shoot("requests-filtered")
		b.click("← Newer")
		b.hasRows(50)
		b.sees("tbody tr:first-child", "mystery")
	})
	b.check("a bad filter keeps the form", func(b *tab) {
		b.visit("requests?key=shop&from=yesterday")
		b.sees("[role=alert]", "from must be a date")
		b.hasValue("from", "yesterday")
		b.fill("from", kb.Enter)
		b.hasRows(50)
		b.hasValue("key", "shop")
	})
	b.check("cost and latency filter and sort", func(b *tab) {
		b.click("Costliest")
		b.sees("tbody tr:first-child", "large", "$0.14")
		b.fill("min_cost_usd", "0.01")
		b.fill("max_cost_usd", "0.02"+kb.Enter)
		b.hasRows(len(retyped))
		b.sees("header", "Costliest first")
		b.click("Slowest")
		b.sees("tbody tr:first-child", "small")
		slowest := s.Admin("GET", "/admin/requests?model=small&sort=latency", "").Get("data.0.id").String()
		b.until(script(`document.querySelector("tbody a").href.endsWith(%s)`, slowest))
		b.fill("min_latency_ms", "600000"+kb.Enter)
		b.sees("main", "No request matches")
	})
	b.check("a spreadsheet gets names as text", func(b *tab) {
		b.visit("overview?by=user&range=7d")
		texts := b.downloadWorkbook()
		for _, name := range retyped {
			if !slices.Contains(texts, name) {
				b.t.Errorf("no text cell holds %q: %q", name, texts)
			}
		}
	})
	b.check("an end user is forgotten", func(b *tab) {
		b.visit("requests?user=3/4")
		b.hasRows(1)
		b.click("Forget an end user")
		b.hasValue("end_user", "3/4")
		b.click("Forget for good")
		b.sees("dialog", "3/4 is forgotten")
		b.click("Close")
		b.sees("main", "No request matches")
	})
	b.check("the percentage leaves out a model without a price", func(b *tab) {
		s.Configure(strings.Replace(everything, "routes:\n", "routes:\n  - {name: vague, baseline: large, tiers: {simple: {models: [mystery]}}}\n", 1), s.up, s.down, "Be brief.")
		s.Admin("POST", "/admin/reload", "").Want(200)
		s.ask("auto", "", "x-gateway-user", "mixed")
		s.ask("vague", "", "x-gateway-user", "mixed")
		b.visit("overview?user=mixed&range=7d")
		b.sees(".stats .card", "Saved", "90% below the baseline, where priced")
	})
	b.check("prompts' versions have numbers, and means without refusals", func(b *tab) {
		const prompted = `,"gateway":{"prompt":"support"}`
		s.ask("small", prompted)
		s.writePrompt("Be kind.")
		s.Admin("POST", "/admin/reload", "").Want(200)
		answered := s.ask("small", prompted)
		s.ask("misspelt", prompted)
		b.visit("prompts")
		b.sees("tbody tr:last-child", "Version 1", today.Format("Jan 2"))
		b.sees("tbody tr:first-child", "Version 2", "Current", "$0.014", "100", "20", "50%")
		latency := s.Admin("GET", "/admin/requests/"+answered, "").Get("latency_ms").Float()
		b.until(fmt.Sprintf(`(([n, unit]) => Math.abs(n * (unit === "s" ? 1000 : 1) - %[1]g) < 0.01 + %[1]g / 100)(
			document.querySelector("[data-label='Mean latency']").innerText.split(" "))`, latency))
		b.shoot("prompt-versions")
	})
}

// downloadWorkbook returns the text cells of the export for spreadsheets.
func (b *tab) downloadWorkbook() (texts []string) {
	must := func(err error) {
		b.t.Helper()
		if err != nil {
			b.t.Fatal(err)
		}
	}
	dir := b.t.TempDir()
	_, err := chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior,
		browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir})
	must(err)
	b.click("Export for spreadsheets")
	var workbook *zip.ReadCloser
	harness.Eventually(b.t, "the workbook is saved", func() bool {
		workbook, err = zip.OpenReader(filepath.Join(dir, "usage.xlsx"))
		return err == nil
	})
	defer workbook.Close()
	file, err := workbook.Open("xl/worksheets/sheet1.xml")
	must(err)
	var sheet struct {
		Cells []struct {
			Type string `xml:"t,attr"`
			Text string `xml:"is>t"`
		} `xml:"sheetData>row>c"`
	}
	must(xml.NewDecoder(file).Decode(&sheet))
	for _, cell := range sheet.Cells {
		if cell.Type == "inlineStr" {
			texts = append(texts, cell.Text)
		}
	}
	return texts
}
