package config

// Access says who may use the HTTP listener and the embedded NATS server.
type Access struct {
	Users map[string]User `yaml:"users" doc:"Who may use the page, its API, /metrics and the embedded NATS server, by name. With none, the page stays on loopback and asks for no password."`
	Cert  Path            `yaml:"cert" doc:"A PEM certificate chain, which turns on TLS for the page and the embedded NATS server."`
	Key   Path            `yaml:"key" doc:"The certificate's private key."`
}

// User is one credential.
type User struct {
	Password Secret `yaml:"password" doc:"At least 12 characters."`
	Right    Right  `yaml:"right" doc:"With alerts, events and camera states. With view, pictures too. With administer, everything." enum:"alerts,view,administer"`
}

// Right is what a user may do. Each includes those before it.
type Right string

// The kinds of Right.
const (
	Alerts     Right = "alerts"
	View       Right = "view"
	Administer Right = "administer"
)
