package dataset

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// describeSplits gives each split as "NAME: clips to train on | clips to test".
func describeSplits(s *Set) string {
	list := func(indices []int) (clips []string) {
		for _, i := range indices {
			clips = append(clips, s.Clips[i].File+"="+strings.Join(s.Clips[i].Labels(), "+"))
		}
		return clips
	}
	var lines []string
	for _, split := range s.Splits {
		lines = append(lines, fmt.Sprintf("%s: %s | %s", split.Name, list(split.Train), list(split.Test)))
	}
	return strings.Join(lines, "\n")
}

var publishedLayouts = map[string]struct {
	videos []string
	lists  map[string]string
	want   string
}{
	"HMDB51": {
		[]string{"v/fall_floor/a[1].avi", "v/fall_floor/#b.avi", "v/run/c.avi"},
		map[string]string{
			"fall_floor_test_split1.txt": "a[1].avi 1 \n#b.avi 2 \nunused.avi 0 \n",
			"fall_floor_test_split2.txt": "a[1].avi 2 \n#b.avi 0 \n",
			"run_test_split1.txt":        "c.avi 0 \n",
			"run_test_split2.txt":        "c.avi 1 \n",
		},
		"1: [v/fall_floor/a[1].avi=fall_floor] | [v/fall_floor/#b.avi=fall_floor]\n2: [v/run/c.avi=run] | [v/fall_floor/a[1].avi=fall_floor]",
	},
	"UCF101": {
		[]string{"v/Swing/v_Swing_g01_c01.avi", "v/Swing/v_Swing_g08_c01.avi", "v/YoYo/v_YoYo_g09_c02.avi"},
		map[string]string{
			"classInd.txt":    "1 Swing\r\n2 YoYo\r\n",
			"trainlist01.txt": "Swing/v_Swing_g08_c01.avi 1\r\nYoYo/v_YoYo_g09_c02.avi 2\r\n",
			"testlist01.txt":  "Swing/v_Swing_g01_c01.avi\r\n",
		},
		"1: [v/Swing/v_Swing_g08_c01.avi=Swing v/YoYo/v_YoYo_g09_c02.avi=YoYo] | [v/Swing/v_Swing_g01_c01.avi=Swing]",
	},
	"Hollywood2": {
		[]string{"v/train1.avi", "v/train2.avi", "v/test1.avi"},
		map[string]string{
			"actions_train.txt":  "train1  1\ntrain2  1\n",
			"Kiss_autotrain.txt": "auto1  1\n",
			"Kiss_train.txt":     "train1  1\ntrain2 -1\n",
			"Kiss_test.txt":      "test1 -1\n",
			"Run_train.txt":      "train1  1\ntrain2  1\n",
			"Run_test.txt":       "test1  1\n",
		},
		"1: [v/train1.avi=Kiss+Run v/train2.avi=Run] | [v/test1.avi=Run]",
	},
}

func TestPublishedSplits(t *testing.T) {
	for name, layout := range publishedLayouts {
		t.Run(name, func(t *testing.T) {
			inFolder(t, layout.videos...)
			for file, text := range layout.lists {
				write(t, "lists/"+file, text)
			}
			set, err := ReadSplits("v", "lists")
			if err == nil {
				err = set.AssignFolds(DefaultFolds, 1)
			}
			if err != nil {
				t.Fatal(err)
			}
			if got := describeSplits(set); got != layout.want || set.MultiLabel != (name == "Hollywood2") {
				t.Errorf("got\n%s\nwant\n%s\nseveral labels: %v", got, layout.want, set.MultiLabel)
			}
		})
	}
}

func TestFaultsInListsAreAllReported(t *testing.T) {
	inFolder(t, "v/run/a.avi", "lists/readme")
	if _, err := ReadSplits("v", "lists"); err == nil || !strings.Contains(err.Error(), "lists: holds no lists") {
		t.Errorf("without lists: %v", err)
	}
	write(t, "lists/run_test_split1.txt", "a.avi 1\nb.avi 3\na.avi 2\ngone.avi 2\n")
	_, err := ReadSplits("v", "lists")
	for _, want := range []string{
		"lists/run_test_split1.txt:2: a line of HMDB51 has",
		"lists/run_test_split1.txt:3: run/a.avi is both trained on and tested",
		"split 1 has 0 clips to train on",
		"v/run/gone.avi: no such file",
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("no %q in:\n%v", want, err)
		}
	}
}

func FuzzReadSplits(f *testing.F) {
	f.Add(uint8(0), "a.avi 1\n", "a.avi 2 \n")
	f.Add(uint8(1), "run/a.avi 1\r\n", "run/b.avi\r\n")
	f.Add(uint8(2), "run/a  1\nrun/b -1", "run/b 1\n")
	f.Add(uint8(1), "/ /\n\x00", "\xff\xfe1")
	f.Add(uint8(1), "\ufeff\u202arun/a.avi\u00a01\r", "“run\\b.avi”/\n")
	f.Fuzz(func(t *testing.T, format uint8, first, second string) {
		inFolder(t, "v/run/a.avi", "v/run/b.avi")
		names := [][2]string{{"run_test_split1.txt", "sit_test_split1.txt"}, {"trainlist01.txt", "testlist01.txt"}, {"Run_train.txt", "Run_test.txt"}}[format%3]
		write(t, "lists/"+names[0], first)
		write(t, "lists/"+names[1], second)
		set, err := ReadSplits("v", "lists")
		if err != nil {
			return
		}
		for _, split := range set.Splits {
			for _, i := range split.Test {
				if slices.Contains(split.Train, i) || !slices.Contains(set.Labels, set.Clips[i].Label) {
					t.Errorf("accepted %s", describeSplits(set))
				}
			}
		}
	})
}
