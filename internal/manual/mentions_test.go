package manual

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// vocabulary holds each command's flags, by its name: "streamrec model push".
type vocabulary map[string][]string

var (
	flagName = regexp.MustCompile(`^--?[a-z][a-z-]*`)
	// These two read a command's help.
	listedFlag    = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)`)
	listedCommand = regexp.MustCompile(`(?m)^  ([a-z][a-z-]*) +[A-Z]`)
	// quoted finds a command in a comment or a setting's description.
	quoted = regexp.MustCompile(`(?:"|: )(streamrec [^"\n]+)`)
)

func (v vocabulary) learn(t *testing.T, command string) {
	t.Helper()
	help, err := inRepo(t.Context(), command+" --help")
	must(t, err)
	for _, m := range listedFlag.FindAllStringSubmatch(help, -1) {
		v[command] = append(v[command], m[1:]...)
	}
	_, list, _ := strings.Cut(help, "Available Commands:")
	for _, m := range listedCommand.FindAllStringSubmatch(list, -1) {
		if name := command + " " + m[1]; m[1] == "help" || m[1] == "completion" {
			v[name] = nil
		} else {
			v.learn(t, name)
		}
	}
}

// check takes "streamrec eval --events", "eval --events", "--events" or "make test", and passes over other text.
func (v vocabulary) check(t *testing.T, mention string) error {
	fields := strings.Fields(strings.TrimPrefix(mention, "bin/"))
	if len(fields) == 0 {
		return nil
	}
	if _, ok := v["streamrec "+fields[0]]; ok {
		fields = slices.Insert(fields, 0, "streamrec")
	}
	command, flags := "any command", slices.Concat(slices.Collect(maps.Values(v))...)
	switch {
	case fields[0] == "make" && len(fields) > 1:
		_, err := inRepo(t.Context(), fmt.Sprintf("make -n %q STREAMREC_DATA=data", fields[1]))
		return err
	case fields[0] == "streamrec":
		for command, fields = fields[0], fields[1:]; len(fields) > 0 && v.hasSubcommands(command) && fields[0][0] != '-'; fields = fields[1:] {
			command += " " + fields[0]
			if _, ok := v[command]; !ok {
				return fmt.Errorf("there is no command %q", command)
			}
		}
		flags = v[command]
	case !strings.HasPrefix(mention, "--"):
		return nil
	}
	for _, field := range fields {
		if flag := flagName.FindString(strings.TrimPrefix(field, "[")); flag != "" && !slices.Contains(flags, flag) {
			return fmt.Errorf("%s is no flag of %s", flag, command)
		}
	}
	return nil
}

func (v vocabulary) hasSubcommands(command string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(v)), func(name string) bool { return strings.HasPrefix(name, command+" ") })
}

func (p page) mentions() []string {
	mentions := slices.Clone(p.spans)
	for _, b := range p.blocks {
		for _, m := range quoted.FindAllStringSubmatch(b.text, -1) {
			mentions = append(mentions, m[1])
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(mentions)))
}

func TestMentionedCommandsAndFlagsExist(t *testing.T) {
	must(t, build())
	v := vocabulary{}
	v.learn(t, "streamrec")
	v.learn(t, "loadtest")
	for _, p := range readManual(t) {
		for _, mention := range p.mentions() {
			if err := v.check(t, mention); err != nil {
				t.Errorf("%s: `%s`: %v", p.name, mention, err)
			}
		}
	}

	for _, wrong := range []string{
		"`streamrec wach`", "`streamrec model pull`", "`bin/streamrec run\nclip.mp4 --since=1h`", "`train -x`", "`--sinse 1h`", "`make tests`",
		"```yaml\n# For training: streamrec train --fast\n```",
	} {
		if mentions := parsePage("wrong.md", wrong).mentions(); len(mentions) != 1 || v.check(t, mentions[0]) == nil {
			t.Errorf("%s passes", wrong)
		}
	}
}
