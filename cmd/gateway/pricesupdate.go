package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"drover/internal/catalogue"
)

const downloadTime = time.Minute

type updateReport struct {
	File string `json:"file"`
	// Models counts those that the source prices. Added and Changed name some of them.
	Models  int      `json:"models"`
	Added   []string `json:"added"`
	Changed []string `json:"changed"`
}

func updatePricesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "update FILE|URL",
		Short: "Take newer prices and models from models.dev's api.json",
		Long:  "Take newer prices and models from models.dev's api.json, and keep them in data_dir.\nThe gateway uses them from its next start or reload.",
		Example: `  gateway prices update https://models.dev/api.json
  gateway prices update api.json --config gateway.yaml`,
		Args: oneArgument("a file or a URL"),
	}
	load, asJSON := configFlag(cmd), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		update, err := readUpdate(cmd, args[0])
		if err != nil {
			return fmt.Errorf("the prices stay as they were: %w", err)
		}
		if err := update.Store(cfg.DataDir); err != nil {
			return err
		}
		report := compareCatalogues(cfg.Catalogue, update.Catalogue())
		report.File, report.Models = filepath.Join(cfg.DataDir, catalogue.UpdateFile), update.Count()
		if *asJSON {
			return printJSON(cmd, report)
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. Models read: %d, new: %d, with a changed price: %d.\nA running gateway uses them after a reload.\n",
			report.File, report.Models, len(report.Added), len(report.Changed))
		return err
	}
	return cmd
}

func readUpdate(cmd *cobra.Command, source string) (*catalogue.Update, error) {
	body, name, err := openSource(source)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	update, skipped, err := catalogue.ReadModelsDev(body)
	for _, reason := range skipped {
		cmd.PrintErrln("Skipped", printable(reason.Error()))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	update.Date, update.Source = time.Now().UTC().Format(time.DateOnly), name
	return update, nil
}

// openSource opens a file or a URL. Its name leaves out the parts of a URL that may hold a secret.
func openSource(source string) (_ io.ReadCloser, name string, err error) {
	if !strings.Contains(source, "://") {
		file, err := os.Open(source)
		return file, source, err
	}
	u, err := url.Parse(source)
	if err != nil {
		return nil, "", errors.New("the URL is not valid")
	}
	name = u.Scheme + "://" + u.Host + u.EscapedPath()
	resp, err := (&http.Client{Timeout: downloadTime}).Get(source)
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", name, errors.Unwrap(err))
	}
	if resp.StatusCode != http.StatusOK {
		return nil, "", errors.Join(fmt.Errorf("%s: HTTP %d", name, resp.StatusCode), resp.Body.Close())
	}
	return resp.Body, name, nil
}

func compareCatalogues(old, next *catalogue.Catalogue) updateReport {
	report := updateReport{Added: []string{}, Changed: []string{}}
	for i, vendor := range next.Vendors {
		for _, id := range vendor.Models() {
			before, _ := old.Vendors[i].Lookup(id)
			after, _ := vendor.Lookup(id)
			if !old.Vendors[i].Lists(id) {
				report.Added = append(report.Added, vendor.Name+"/"+id)
			} else if !reflect.DeepEqual(before.Price, after.Price) {
				report.Changed = append(report.Changed, vendor.Name+"/"+id)
			}
		}
	}
	return report
}
