// Package cluster shares cameras among workers through one JetStream key-value
// bucket. JetStream orders the writes; every decision is a compare-and-swap.
//
//	worker.<id>    a Member, which its worker rewrites every second. An id is used once.
//	camera.<name>  a Claim. The revision of the write is the camera's epoch.
//	model          the id of the model in the object store that all are to use
//
// An empty value is a deleted one. A worker analyses only until its lease has
// passed since it sent its last acknowledged rewrite. Another worker that has
// seen no rewrite for longer than that deletes the Member, at the revision that
// it saw, and only then may the cameras be claimed. Either that deletion or the
// next rewrite fails, so no two machines need to agree on the time, and nothing
// rests on when a server expires a key.
package cluster
