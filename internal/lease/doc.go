// Package lease is one hold of a lock, from its grant to its end. It is the only package
// that can make a holder. This is why it never makes two:
//
//  1. A node keeps one value under a name, and gives the name to nobody else until that
//     value has expired or been released. (Readers and permits are at the end.)
//  2. A lease begins only when a majority of the configured nodes has said yes to one
//     round, and each of them has then left its value for the full TTL: [Attempt.Wait].
//  3. It is valid until that round's sending, plus the TTL, less drift. No node acted before
//     the sending, so that majority has the value for all of that time. A renewal that a
//     majority grants in time moves the end by the same sum: confirm.
//  4. Any two majorities share a node. By 1, that node refuses a rival while we are valid.
//  5. The holder's context ends before its validity does, by a timer that needs no I/O
//     (check), and before its release is sent ([Lease.Release]). An end is final: become.
//  6. Every attempt has a new value, and a release removes only its own. So a late release
//     cannot take away a vote that somebody counts: [Client.Acquire].
//
// Step 1 fails on a server that restarts, as it forgets. Two rules make up for that:
//
//  7. Its yes does not count toward a new lock until all that it forgot would have expired:
//     [Client.RestartRule]. The rule's exception for a new set is the one known gap.
//  8. It may also have forgotten a yes to a rival whose round is still open. So a renewal
//     counts it only after a round that was sent since it started has been granted: trust.
//
// A lock on several names is this argument once for each name. Readers and permits store
// the name of their group where a value would be, which keeps every other kind out. Each
// permit is a numbered slot, and steps 1 to 8 hold for each slot.
//
// docs/protocol.md goes through it at more length, with the test for each rule.
package lease
