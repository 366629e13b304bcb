package manual

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// checkLink leaves links to other sites alone.
func checkLink(from page, link string, pages []page) error {
	if strings.Contains(link, "://") {
		return nil
	}
	file, anchor, anchored := strings.Cut(link, "#")
	target := from.name
	if file != "" {
		target = path.Join(path.Dir(from.name), file)
	}
	if _, err := os.Stat(path.Join(repo, target)); err != nil {
		return fmt.Errorf("there is no file %s", target)
	}
	if anchored && !slices.ContainsFunc(pages, func(p page) bool { return p.name == target && slices.Contains(p.anchors, anchor) }) {
		return fmt.Errorf("%s has no heading #%s", target, anchor)
	}
	return nil
}

func TestLinksResolve(t *testing.T) {
	pages := readManual(t)
	for _, p := range pages {
		for _, link := range p.links {
			if err := checkLink(p, link, pages); err != nil {
				t.Errorf("%s: %v", p.name, err)
			}
		}
	}
}

func TestTheREADMELinksEveryPage(t *testing.T) {
	pages := readManual(t)
	readme := pages[slices.IndexFunc(pages, func(p page) bool { return p.name == "README.md" })]
	for _, p := range pages {
		if p.name != readme.name && !slices.Contains(readme.links, p.name) {
			t.Errorf("README.md has no link to %s", p.name)
		}
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	p := parsePage("docs/methods.md", "# A `b`, c\n# A `b`, c\n[1](#a-b-c) [2](methods.md#a-b-c-1) [3](../LICENSE)\n\n"+
		"| x |\n| - |\n| [4](#a-b-c-2) ![5](gone.png) [6](LICENSE) |\n")
	var broken []string
	for _, link := range p.links {
		if checkLink(p, link, []page{p}) != nil {
			broken = append(broken, link)
		}
	}
	if want := []string{"#a-b-c-2", "gone.png", "LICENSE"}; len(p.links) != 6 || !slices.Equal(broken, want) {
		t.Errorf("of %q, %q are taken for broken", p.links, broken)
	}
}
