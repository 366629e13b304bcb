package dataset

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

// inFolder moves the test into a new folder that holds the named files.
func inFolder(t *testing.T, names ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, name := range names {
		write(t, name, "video")
	}
}

func write(t testing.TB, name, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o750); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func mustRead(t *testing.T, path string) *Set {
	t.Helper()
	set, err := Read(path)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func summary(s *Set) string {
	var clips []string
	for _, c := range s.Clips {
		clips = append(clips, c.File+"="+c.Label)
	}
	return strings.Join(clips, " ")
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want it to say %q", err, part)
		}
	}
}

func TestManifestsAsSpreadsheetsSaveThem(t *testing.T) {
	const clean = "path,label\nv/a.mp4,fight\nv/é.mp4,fight\nv/c.mp4,normal\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean":           clean,
		"byte-order mark": "\uFEFF" + clean,
		"UTF-16 and tabs": utf16,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"semicolons":      "sep=;\n" + strings.ReplaceAll(clean, ",", ";"),
		"spaces":          strings.ReplaceAll(clean, ",", " , "),
		"empty rows":      strings.ReplaceAll(clean, "\n", "\n\n,\n"),
		"trailing cells":  strings.ReplaceAll(clean, "mp4,fight", "mp4,fight,,"),
		"title":           "The \"lobby\" clips, March\n,\n" + clean,
		"backslashes":     strings.ReplaceAll(clean, "/", `\`),
		"loose accents":   strings.ReplaceAll(clean, "é", "e\u0301"),
		"wide letters":    strings.ReplaceAll(clean, "normal", "ｎｏｒｍａｌ"),
		"repeated header": strings.Replace(clean, "v/c", "path,label\nv/c", 1),
		"joined files":    "\ufeff" + strings.Replace(clean, "v/c", "\ufeff\"path\",label\nv/c", 1),
		"curly quotes":    strings.NewReplacer("v/a.mp4,fight", "“v/a.mp4”,“fight”", "normal", "'normal'").Replace(clean),
		"copied as path":  strings.Replace(clean, "v/a.mp4", `"""v\a.mp4"""`, 1),
		"invisible marks": strings.NewReplacer("v/a", "\u202av/a", "normal", "normal\u200b").Replace(clean),
		"a long note":     "note,path,label\n\"two\nlines\",v/a.mp4,fight\n#N/A,v/é.mp4,fight\n,v/c.mp4,normal",
		"other columns":   "note,LABEL,Path\n\"a, b\",Fight,v/a.mp4\n,fight ,v/é.mp4\n,NORMAL,./v/c.mp4",
	} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, "d/v/a.mp4", "d/v/é.mp4", "d/v/c.mp4")
			write(t, "d/m.csv", text)
			set := mustRead(t, "d/m.csv")
			if got, want := summary(set), "d/v/a.mp4=fight d/v/é.mp4=fight d/v/c.mp4=normal"; got != want {
				t.Errorf("got %s, want %s", got, want)
			}
			if !slices.Equal(set.Labels, []string{"fight", "normal"}) {
				t.Errorf("got labels %q", set.Labels)
			}
		})
	}
}

func TestBadManifestsNameLineAndCause(t *testing.T) {
	for text, want := range map[string][]string{
		"a.mp4,fight\n":                    {`m.csv:1: no header with the columns "path" and "label"`},
		"":                                 {"m.csv: the file is empty"},
		"PK\x03\x04\x14\x00":               {`m.csv:1: this is not UTF-8 text; save a spreadsheet as "CSV UTF-8"`},
		"path,label\na.mp4,\"x\nb.mp4,y\"": {"m.csv:2: the label runs over several lines"},
		"path,label\na.mp4,#NAME?":         {"m.csv:2: the label is #NAME?, which a spreadsheet writes"},
		"path,label\na.mp4,\x1b[32mx":      {`m.csv:2: a.mp4: the label "\x1b[32mx" must be`},
		"path,label\nC:\\clips\\a.mp4,x":   {`m.csv:2: C:\clips\a.mp4: this is a drive of Windows`},
		"path,label,end\na.mp4,x,1:75\nb.mp4,x,8.1E-04": {`m.csv:2: end "1:75" is not a time`, "m.csv:3: the clip lasts only 810µs; a spreadsheet"},
		"path,label\n":                                         {"m.csv: no clips"},
		"path,label,Label\na.mp4,x,y":                          {`m.csv:1: two columns are named "label"`},
		"path,label\na.mp4,caf\xe9":                            {"m.csv:2: the text is not UTF-8"},
		"path,label\na.mp4,push,shove":                         {"m.csv:2: 3 cells under 2 columns"},
		"path,label\n\"a.mp4,x\nb.mp4,y":                       {"m.csv:2: a quote is out of place or never closed"},
		"path,label\na.mp4,x\n./a.mp4,y":                       {`m.csv:3: ./a.mp4: labelled "y" here but "x" on line 2`},
		"path,label,fold\na.mp4,x,1\nb.mp4,y":                  {"m.csv:3: b.mp4: the fold is empty"},
		"path,label,start,end\na.mp4,x,5,4\nb.mp4,x,-1,":       {"m.csv:2: end 4s is not after start 5s", `m.csv:3: start "-1" is not a time`},
		"path;label;end\na.mp4;x;1,250":                        {`m.csv:2: end "1,250" could mean 1.250 or 1250`},
		"path,label,group,fold\na.mp4,x,g,1\nb.mp4,y,G,2":      {`m.csv:3: b.mp4: group "g" is in fold 2 here but in fold 1 on line 2`},
		"path,label\n" + strings.Repeat("gone.mp4,x\n", 25):    {"and 5 more"},
		"path,label\ngone.mp4,x\n\n,x\na.mp4,\nnil.mp4,x\n.,x": {"m.csv:2: gone.mp4: no such file", "m.csv:4: the path is empty", "m.csv:5: a.mp4: the label is empty", "m.csv:6: nil.mp4: the file is empty", "m.csv:7: .: not a file"},
	} {
		inFolder(t, "a.mp4", "b.mp4")
		write(t, "nil.mp4", "")
		write(t, "m.csv", text)
		_, err := Read("m.csv")
		wantError(t, err, want...)
	}
}

func TestTimesAndFolds(t *testing.T) {
	inFolder(t, "a.mp4")
	write(t, "m.csv", "path;label;fold;start;end\na.mp4;x;10;1,5;1:15.5\na.mp4;x;2;1:00:02;\na.mp4;x;2.0;;3s\na.mp4;x;2;1,25E+00;９０:05\n")
	set := mustRead(t, "m.csv")
	want := []Clip{
		{Fold: 1, Start: 1500 * time.Millisecond, End: 75500 * time.Millisecond},
		{Start: time.Hour + 2*time.Second},
		{End: 3 * time.Second},
		{Start: 1250 * time.Millisecond, End: 90*time.Minute + 5*time.Second},
	}
	if !slices.Equal(set.Folds, []string{"2", "10"}) ||
		!slices.EqualFunc(set.Clips, want, func(a, b Clip) bool { return a.Fold == b.Fold && a.Start == b.Start && a.End == b.End }) {
		t.Errorf("got %+v", set)
	}
}

func TestAMisnamedColumnGetsAWarning(t *testing.T) {
	var log strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	inFolder(t, "a.mp4")
	write(t, "m.csv", "Clips\npath,label,Start (s),end,end_date,folder,gender\na.mp4,x,1,2,,,\n")
	mustRead(t, "m.csv")
	if got := log.String(); strings.Count(got, "\n") != 1 || !strings.Contains(got, `header=m.csv:2 column="start (s)" expected=start`) {
		t.Errorf("got %s", got)
	}
}

func FuzzReadManifest(f *testing.F) {
	f.Add("path,label,group,fold,start,end\na,x,g,1,0.5,1:02\nb,Y,G,2,,\n")
	f.Add("\ufeffsep=;\r\n\"Label\";PATH;end\r\n“x”;.\\a;1,5E+00\r\n;;\r\ny;b;0:01:05\r\nx;b;3 s\r\ny;a")
	f.Add("\xff\xfep\x00")
	dir := f.TempDir()
	write(f, filepath.Join(dir, "a"), "video")
	write(f, filepath.Join(dir, "b"), "video")
	f.Fuzz(func(t *testing.T, text string) {
		name := filepath.Join(dir, "m.csv")
		write(t, name, text)
		set, err := Read(name)
		if err != nil {
			wantError(t, err, name+":")
			return
		}
		for _, c := range set.Clips {
			if c.Label == "" || !utf8.ValidString(c.Label) || !slices.Contains(set.Labels, c.Label) || c.Start < 0 || c.End != 0 && c.End <= c.Start {
				t.Errorf("accepted %+v", c)
			}
		}
		if set.AssignFolds(DefaultFolds, 1) == nil && slices.ContainsFunc(set.Splits, func(s Split) bool { return len(s.Train) == 0 || len(s.Test) == 0 }) {
			t.Errorf("a split lacks a side:\n%s", describeSplits(set))
		}
	})
}

func TestLabelsStayText(t *testing.T) {
	labels := []string{"*", "../x", "<b>", "=1+1", "Front door", "a.b", "入口"}
	inFolder(t, "a.mp4")
	text := "path,label,start\n"
	for i, label := range labels {
		text += fmt.Sprintf("a.mp4,%s,%d\n", label, i)
	}
	write(t, "m.csv", text)
	set := mustRead(t, "m.csv")
	if !slices.Equal(set.Labels, labels) {
		t.Errorf("got %q", set.Labels)
	}
	if unknown := set.Respell([]string{"front DOOR"}); len(unknown) != 6 || set.Clips[4].Label != "front DOOR" {
		t.Errorf("respelt to %q, with %q unknown", set.Labels, unknown)
	}
}

func TestFolderFindsClipsAmongLitter(t *testing.T) {
	inFolder(t, "d/.DS_Store", "d/Fight/a.MP4", "d/Fight/._a.MP4", "d/Fight/Thumbs.db", "d/Fight/notes.txt",
		"d/fight /monday/b.avi", "d/__MACOSX/Fight/a.mp4", "elsewhere/c.mkv")
	for link, target := range map[string]string{"d/Normal": "../elsewhere", "d/Fight/loop": ".."} {
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
	}
	set := mustRead(t, "d")
	if got, want := summary(set), "d/Fight/a.MP4=fight d/Normal/c.mkv=normal d/fight /monday/b.avi=fight"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if !slices.Equal(set.Ignored, []string{"d/Fight/notes.txt"}) {
		t.Errorf("ignored %q", set.Ignored)
	}
}

func TestFolderWithoutLabels(t *testing.T) {
	inFolder(t, "d/a.mp4")
	_, err := Read("d")
	wantError(t, err, "d/a.mp4: has no label", "d: no clips found")
	write(t, "e/caf\xe9/a.mp4", "video")
	_, err = Read("e")
	wantError(t, err, `the label "caf\xe9" must be at most 256 bytes of UTF-8`)
	_, err = Read("absent")
	wantError(t, err, "absent: no such file")
}

func TestTooFewClipsToTrain(t *testing.T) {
	inFolder(t, "d/fight/a.mp4")
	wantError(t, mustRead(t, "d").CheckTrainable(), `d: every clip has the label "fight"`, `d/fight/a.mp4: the only clip with the label "fight"`)
	inFolder(t, "d/fight/a.mp4", "d/fight/b.mp4", "d/normal/a.mp4", "d/normal/b.mp4")
	if err := mustRead(t, "d").CheckTrainable(); err != nil {
		t.Error(err)
	}
}

func TestLabelInOneGroupCannotBeCrossValidated(t *testing.T) {
	inFolder(t, "a", "b", "c", "d")
	write(t, "m.csv", "path,label,group\na,x,1\nb,x,1\nc,y,1\nd,y,2")
	wantError(t, mustRead(t, "m.csv").AssignFolds(DefaultFolds, 1), `m.csv:2: a: all clips labelled "x" are in one fold or group`)
}

func TestAssignedFoldsAreWholeBalancedAndRepeatable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set := Set{Labels: []string{"a", "b", "c"}}
		largest := rapid.IntRange(1, 4).Draw(t, "largest group")
		for _, label := range set.Labels {
			for group, size := range rapid.SliceOfN(rapid.IntRange(1, largest), 2, 15).Draw(t, "groups") {
				for range size {
					set.Clips = append(set.Clips, Clip{Label: label, Group: fmt.Sprint(label, group)})
				}
			}
		}
		again := Set{Labels: set.Labels, Clips: slices.Clone(set.Clips)}
		n, seed := rapid.IntRange(2, 8).Draw(t, "folds"), rapid.Uint64().Draw(t, "seed")
		for _, s := range []*Set{&set, &again} {
			if err := s.AssignFolds(n, seed); err != nil {
				t.Fatal(err)
			}
		}
		if !reflect.DeepEqual(set.Splits, again.Splits) {
			t.Fatal("one seed gave two assignments")
		}
		foldOf, used := map[string]int{}, map[int]bool{}
		for _, label := range set.Labels {
			held := make([]int, len(set.Folds))
			for _, c := range set.Clips {
				if fold, seen := foldOf[c.Group]; seen && fold != c.Fold {
					t.Fatalf("group %s spans folds", c.Group)
				}
				foldOf[c.Group], used[c.Fold] = c.Fold, true
				if c.Label == label {
					held[c.Fold]++
				}
			}
			if slices.Max(held)-slices.Min(held) > largest {
				t.Fatalf("label %s is spread as %v", label, held)
			}
		}
		if len(used) != len(set.Folds) {
			t.Fatalf("%d of %d folds hold clips", len(used), len(set.Folds))
		}
	})
}
