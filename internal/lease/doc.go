// Package lease is one hold of a lock, from its grant to its end. It is the only package
// that can make a holder. This is why it never makes two:
//
//  1. A node gives a name to one value, until that has expired or been released.
//  2. A lease begins only when a majority of the configured nodes has said yes to one
//     round, and each of them has then left its value for the full TTL: [Attempt.Wait].
//  3. It is valid until that round's sending, plus the TTL, less drift. No node acted before
//     the sending, so that majority has the value for all of that time: confirm.
//  4. Any two majorities share a node. By 1, that node refuses a rival while we are valid.
//  5. A renewal repeats 2 and 3, and never creates a key: countRenewal.
//  6. The holder's context ends before its validity does, by a timer that needs no I/O
//     (timetable, then check), and before its release is sent ([Lease.Release]). An end is
//     final: become.
//  7. Every attempt has a new value, and a release removes only its own. So a late release
//     cannot take away a vote that somebody counts: newAttempt.
//
// Step 1 fails on a server that restarts or is promoted, as it may have forgotten:
//
//  8. Its yes does not count toward a new lock until all that it forgot would have expired,
//     except in a set that is new: [Client.Admission].
//  9. If it is known to have had a past, it grants nothing during a grace: [Admission.Bar].
//  10. In that time a valid holder puts its value back on its backers, the nodes that granted
//     its last round: mayReclaim.
//  11. Any other node may have forgotten a yes to a rival whose round is still open. A renewal
//     counts it only after a round has been granted without it: distrust.
//  12. With replicas' acknowledgements, a primary grants nothing until an earlier one's locks
//     have expired: unsettled.
//
// A lock on several names is this argument once for each name. Readers and permits store
// the name of their group where a value would be, which keeps every other kind out. Each
// permit is a numbered slot, and the steps hold for each slot.
//
// docs/protocol.md has the same steps at more length, with the test for each rule.
// docs/guarantees.md lists the gaps that steps 8 to 12 leave.
package lease
