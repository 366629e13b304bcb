package dataset

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func rowsOf(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestOversizedManifestsAreRefused(t *testing.T) {
	inFolder(t, "a.mp4")
	for want, text := range map[string]string{
		"m.csv:2: the line is over the limit of 64 KiB": "path,label\n" + strings.Repeat(",", maxLine+1),
		"m.csv: over the limit of 500000 clips":         "path,label\n" + strings.Repeat("a\n", maxClips+1),
		"m.csv: 1001 labels are over the limit of 1000": "path,label,start\n" + rowsOf(1001, "a.mp4,%d,%[1]d\n"),
		"must be at most 256 bytes":                     "path,label\na.mp4," + strings.Repeat("x", maxLabel+1),
		"m.csv:1: no header":                            strings.Repeat("title\n", maxTitleRows+1) + "path,label\na.mp4,x",
	} {
		write(t, "m.csv", text)
		_, err := Read("m.csv")
		wantError(t, err, want)
	}
	write(t, "m.csv", strings.Repeat("title\n", maxTitleRows)+"path,label,fold,start\n"+rowsOf(maxFolds+1, "a.mp4,x,%d,%[1]d\n"))
	wantError(t, mustRead(t, "m.csv").AssignFolds(DefaultFolds, 1), "m.csv: over the limit of 1000 folds")
}

func TestAFileOverTheLimitIsNotRead(t *testing.T) {
	inFolder(t, "v/run/a.avi", "lists/trainlist01.txt")
	if err := os.Truncate("lists/trainlist01.txt", maxTextSize+1); err != nil {
		t.Fatal(err)
	}
	_, err := Read("lists/trainlist01.txt")
	wantError(t, err, "lists/trainlist01.txt: over the limit of 64 MiB")
	_, err = ReadSplits("v", "lists")
	wantError(t, err, "lists/trainlist01.txt: over the limit of 64 MiB")
}
