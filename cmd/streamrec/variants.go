package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/streamrec/streamrec/internal/describe"
	"github.com/streamrec/streamrec/internal/flip"
)

const variantHelp = `With --compare, each further argument is KEY=VALUE,VALUE,... and gives a variant
for each value. KEY is flip, parts, descriptors (joined by +, as in hog+hof), or
STAGE.KEY for any setting of flip, parts, fisher or classify. Several in one
argument, with spaces between, give every combination. With no such argument,
the variants are each flip method, each descriptor alone, and parts=false.`

// variant is some settings, in the form of graph.Options.Set.
type variant struct {
	name     string
	settings map[string]string
}

func defaultVariants() (args []string) {
	for _, method := range flip.Methods {
		args = append(args, "flip="+string(method))
	}
	return append(args, "descriptors="+strings.Join(describe.Kinds.Names(), ","), "parts=false")
}

func parseVariants(args []string) (all []variant, err error) {
	if len(args) == 0 {
		args = defaultVariants()
	}
	for _, arg := range args {
		variants := []variant{{settings: map[string]string{}}}
		for term := range strings.SplitSeq(strings.Join(strings.Fields(arg), " "), " ") {
			if variants, err = combine(variants, term); err != nil {
				return nil, usageError{fmt.Errorf("variant %q: %w", arg, err)}
			}
		}
		all = append(all, variants...)
	}
	return all, nil
}

// combine gives each variant each of a term's values.
func combine(variants []variant, term string) (combined []variant, err error) {
	key, list, _ := strings.Cut(term, "=")
	values := strings.Split(list, ",")
	if slices.Contains(values, "") {
		return nil, fmt.Errorf("write KEY=VALUE, as in flip=none,flow, and not %q", term)
	}
	for _, v := range variants {
		for _, value := range values {
			next := variant{strings.TrimSpace(v.name + " " + key + "=" + value), maps.Clone(v.settings)}
			if !override(next.settings, key, value) {
				return nil, fmt.Errorf("%s cannot vary, for the trajectories are extracted once: use flip, parts, descriptors, or a setting such as parts.dim", key)
			}
			combined = append(combined, next)
		}
	}
	return combined, nil
}

// override adds what a flag, or a term of a variant, stands for. It refuses a key that acts before the flip stage.
func override(settings map[string]string, key, value string) bool {
	switch stage, _, dotted := strings.Cut(key, "."); {
	case key == "flip":
		settings["flip.method"] = fmt.Sprintf("%q", value)
	case key == "parts":
		settings["parts.weighted"], settings["fisher.groups"] = value, value
	case key == "descriptors":
		settings["flip.descriptors"] = strings.ReplaceAll(fmt.Sprintf("[%q]", value), "+", `", "`)
	case dotted && slices.Contains([]string{"flip", "parts", "fisher", "classify"}, stage):
		settings[key] = value
	default:
		return false
	}
	return true
}
