package stream

import (
	"encoding/json"
	"testing"
	"time"
)

func TestEventJSON(t *testing.T) {
	start := time.Date(2027, 1, 2, 10, 14, 3, 2e8, time.FixedZone("", 3600))
	e := Event{
		ID: "01J", Type: EventStart, Camera: "lobby", Label: "fight", Score: 0.93,
		Start: start, Offset: 12.4, Box: Box{0.41, 0.3, 0.18, 0.44}, Model: "9f2c",
	}
	const want = `{"id":"01J","seq":0,"type":"start","camera":"lobby","label":"fight","score":0.93,` +
		`"start":"2027-01-02T09:14:03.2Z","end":null,"offset":12.4,"box":[0.41,0.3,0.18,0.44],"zones":[],"model":"9f2c"}`
	if got, err := json.Marshal(&e); string(got) != want || err != nil {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}
