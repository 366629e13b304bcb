package config

import "time"

// The addresses that a pipeline with live sources listens on.
const (
	DefaultNATSListen = "127.0.0.1:4222"
	DefaultListen     = "127.0.0.1:8420"
)

// Site holds the settings at the top of a pipeline file.
type Site struct {
	Model   Path    `yaml:"model" doc:"The model file. Empty is the built-in starter model."`
	Listen  string  `yaml:"listen" doc:"Where the page, /healthz and /metrics are served, or \"off\". With live sources the default is 127.0.0.1:8420. Any but a loopback address needs access.users."`
	DataDir Path    `yaml:"data_dir" doc:"Where events are kept. With live sources the default is $STATE_DIRECTORY under systemd, or else ~/.local/state/streamrec."`
	NATS    NATS    `yaml:"nats" doc:"The NATS server."`
	Access  Access  `yaml:"access" doc:"Credentials and TLS."`
	Record  bool    `yaml:"record" doc:"Keep a snapshot and a clip of each event of a live camera. A camera's own record overrides it."`
	Footage Footage `yaml:"footage" doc:"How much is kept of what is recorded. Labelled clips are never removed."`
	Cluster bool    `yaml:"cluster" doc:"Share the cameras with every other process that runs this pipeline on the same NATS servers."`
	Worker  Worker  `yaml:"worker" doc:"This process in a cluster."`
	Limits  Limits  `yaml:"limits" doc:"Bounds on live cameras."`
}

// NATS says which server to use, or how to run the embedded one.
type NATS struct {
	URL      URL       `yaml:"url" doc:"An external server, or several with commas between. Empty runs the embedded one."`
	Listen   string    `yaml:"listen" doc:"The embedded server's address. With live sources the default is 127.0.0.1:4222. Any but a loopback address needs access.users, a token, or a user and password."`
	User     string    `yaml:"user" doc:"Sent to an external server; demanded by the embedded one."`
	Password Secret    `yaml:"password" doc:"Goes with user."`
	Token    Secret    `yaml:"token" doc:"An alternative to user and password."`
	Creds    Path      `yaml:"creds" doc:"A NATS credentials file for an external server, with a user's JWT and seed."`
	TLS      NATSTLS   `yaml:"tls" doc:"Certificates for an external server, as PEM files."`
	Replicas int       `yaml:"replicas" doc:"How many servers hold each event. 0 is 3 on a NATS cluster and 1 on a lone server." min:"0" max:"5"`
	Keep     Retention `yaml:"keep" doc:"When the oldest stored events are deleted."`
	// Access is the site's, for the embedded server. It may be nil.
	Access *Access `yaml:"-"`
}

// NATSTLS names the certificates of a NATS connection.
type NATSTLS struct {
	CA   Path `yaml:"ca" doc:"The authority that signed an external server's certificate, if the system does not know it."`
	Cert Path `yaml:"cert" doc:"Shown to an external server that asks for one."`
	Key  Path `yaml:"key" doc:"Goes with cert."`
}

// Retention bounds the stored events. A limit of zero is left to the stream.
type Retention struct {
	Age time.Duration `yaml:"age" doc:"How long an event is kept. 0s leaves the stream as it is; a new one keeps 90 days (2160h)." min:"0s"`
	MiB int           `yaml:"mib" doc:"The most MiB of events. 0 leaves the stream as it is; a new one keeps 512, about a million messages." min:"0" max:"1000000000"`
}

// Worker describes one process of a cluster.
type Worker struct {
	Name     string        `yaml:"name" doc:"Shown in events and by \"streamrec status\". Empty is the machine's name."`
	Capacity int           `yaml:"capacity" doc:"Its share of the cameras, against the others'. 0 is its number of cores." min:"0" max:"100000"`
	Lease    time.Duration `yaml:"lease" doc:"How long it may be silent before its cameras move. Out of touch, it stops analysing a second sooner." min:"3s" max:"10m"`
}

// Limits bounds what live sources can make the process hold.
type Limits struct {
	Cameras int           `yaml:"cameras" doc:"The most live cameras at once. Frames for further names are counted and skipped." min:"1"`
	Silence time.Duration `yaml:"silence" doc:"A camera that sends no frame for this long is offline." min:"100ms"`
	Idle    time.Duration `yaml:"idle" doc:"A camera that is known only from its frames is forgotten after this long without one." min:"100ms"`
}

// Footage bounds the snapshots and clips.
type Footage struct {
	MaxAge  time.Duration `yaml:"max_age" doc:"Older footage is removed." min:"1s"`
	MaxSize Size          `yaml:"max_size" doc:"Beyond this, the oldest footage is removed."`
	MinFree Size          `yaml:"min_free" doc:"Recording stops while the data folder's disk has less room than this, which is left to events."`
}

// DefaultSite is what an empty pipeline file means.
var DefaultSite = Site{
	Worker:  Worker{Lease: 6 * time.Second},
	Footage: Footage{MaxAge: 14 * 24 * time.Hour, MaxSize: 10e9, MinFree: 2e9},
	Limits:  Limits{Cameras: 1024, Silence: 8 * time.Second, Idle: 5 * time.Minute},
}
