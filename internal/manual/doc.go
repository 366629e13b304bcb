// Package manual holds only tests. They keep README.md and docs/*.md true: they run each shell
// command with the real binary, look up each command and flag that the prose names, and follow each link.
//
// A page's commands run in order, in a scratch folder with the synthetic files of fixtures_test.go.
// A command must match one of the rules in rules_test.go, which either runs it or says what stands in for that.
package manual
