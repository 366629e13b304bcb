package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/streamrec/streamrec/internal/dataset"
	"github.com/streamrec/streamrec/internal/experiment"
	"github.com/streamrec/streamrec/internal/model"
)

func init() { commands = append(commands, newEvalCommand) }

type evalFlags struct {
	experimentFlags
	model, report, camera         string
	folds                         int
	mirror, json, compare, events bool
}

// findings are a report or a comparison.
type findings interface {
	Print(w io.Writer) error
	WritePage(w io.Writer, source string) error
}

func newEvalCommand() *cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use:   "eval DATA [--compare [VARIANT...]]",
		Short: "Measure accuracy, by cross-validation or of a model",
		Long:  "Measure accuracy, by cross-validation or of a model.\n\n" + dataHelp + "\n\n" + variantHelp,
		Args: func(cmd *cobra.Command, args []string) error {
			if f.compare {
				return cobra.MinimumNArgs(1)(cmd, args)
			}
			return cobra.ExactArgs(1)(cmd, args)
		},
		RunE: f.run,
	}
	f.add(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.model, "model", "", "test this model `file` on every clip, and train none")
	flags.IntVar(&f.folds, "folds", dataset.DefaultFolds, "the number of folds, for data that brings none")
	flags.StringVar(&f.splits, "splits", "", "follow the lists of HMDB51, UCF101 or Hollywood2 in this `folder`; DATA holds the videos")
	flags.BoolVar(&f.mirror, "mirror", false, "mirror the test clips, but not the training clips")
	flags.BoolVar(&f.compare, "compare", false, "compare variants on trajectories that are extracted once")
	flags.BoolVar(&f.json, "json", false, "print one JSON object, with each clip's prediction")
	flags.StringVar(&f.report, "report", "", "also write a page with the confusion, curves and worst mistakes to this .html `file`")
	flags.BoolVar(&f.events, "events", false, "play each video whole, and report event recall, false alarms an hour and delay")
	flags.StringVar(&f.camera, "camera", "", "with --events, take the settings of the camera with this `name`")
	for _, other := range []string{"folds", "preset", "flip", "parts", "descriptors", "splits", "compare", "report"} {
		cmd.MarkFlagsMutuallyExclusive("events", other)
	}
	cmd.MarkFlagsMutuallyExclusive("model", "compare")
	cmd.MarkFlagsMutuallyExclusive("model", "splits")
	return cmd
}

func (f *evalFlags) run(cmd *cobra.Command, args []string) (err error) {
	// The page is opened first, so that a bad name does not cost a whole run.
	var page *renameio.PendingFile
	if f.report != "" {
		if page, err = openPage(f.report); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, page.Cleanup()) }()
	}
	if f.camera != "" && !f.events {
		return usageError{errors.New("--camera goes with --events")}
	}
	e, err := f.open(cmd, args[0])
	if err != nil {
		return err
	}
	if e.Mirror = f.mirror; f.events {
		return f.measureEvents(cmd, e)
	}
	found, err := f.measure(cmd, e, args[1:])
	if err == nil {
		err = printReport(cmd.OutOrStdout(), found, f.json)
	}
	if err != nil || page == nil {
		return err
	}
	if err := found.WritePage(page, args[0]); err != nil {
		return err
	}
	return page.CloseAtomicallyReplace()
}

// openPage insists on the extension, so that a slip cannot replace the data or a model.
func openPage(path string) (*renameio.PendingFile, error) {
	if !slices.Contains([]string{".html", ".htm"}, strings.ToLower(filepath.Ext(path))) {
		return nil, usageError{fmt.Errorf("--report %s: the name must end in .html", path)}
	}
	return createPending(path, 0o644)
}

func (f *evalFlags) measure(cmd *cobra.Command, e *experiment.Experiment, terms []string) (findings, error) {
	switch {
	case f.compare:
		variants, err := parseVariants(terms)
		if err != nil {
			return nil, err
		}
		var list []experiment.Variant
		for _, v := range variants {
			list = append(list, experiment.Variant{Name: v.name, Pipeline: f.loader(cmd, v.settings)})
		}
		return e.Compare(cmd.Context(), f.folds, list)
	case f.model == "":
		return e.CrossValidate(cmd.Context(), f.folds)
	}
	m, err := model.Load(f.model)
	if err != nil {
		return nil, err
	}
	return e.Test(cmd.Context(), m)
}
