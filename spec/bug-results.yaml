# What each check made of each bug in bugs.yaml, when it was last run. tools/mutants writes this file.
Fence asks no node:
    chaos: caught (token-order)
    model: caught
    simulation: caught
    tests: caught
a SET without NX:
    chaos: caught (overlap)
    model: caught
    simulation: caught
    tests: caught
a backer made by any late yes:
    model: caught
    simulation: missed
    tests: caught
a barred server that is asked:
    simulation: missed
    tests: caught
a cap on an epoch's youth:
    chaos: caught (overlap)
    model: caught
    simulation: missed
    tests: caught
a cap under the strict rule:
    simulation: missed
    tests: caught
a failed claim left on the nodes:
    simulation: missed
    tests: caught
a failed release forgotten:
    simulation: missed
    tests: caught
a fencing mark that never expires:
    chaos: caught (leftover)
    simulation: caught
    tests: caught
a first reader that takes over a key:
    chaos: caught (overlap)
    simulation: caught
    tests: caught
a first waiter that takes a held lock:
    chaos: caught (overlap)
    simulation: caught
    tests: caught
a grace after a restart, with the rule off:
    simulation: missed
    tests: caught
a grace dated by the holder's sighting:
    model: caught
    simulation: missed
    tests: caught
a grace with no cap:
    simulation: missed
    tests: caught
a grant in a young epoch:
    chaos: caught (overlap)
    model: caught
    simulation: missed
    tests: caught
a heal that takes another's hold:
    chaos: caught (overlap)
    simulation: missed
    tests: caught
a heal that takes another's rest:
    simulation: missed
    tests: caught
a key that ends before its minimum hold:
    simulation: missed
    tests: caught
a last reader that frees another's hold:
    chaos: caught (overlap)
    simulation: caught
    tests: caught
a last reader that frees another's key:
    chaos: caught (overlap)
    simulation: missed
    tests: caught
a late majority that makes a holder:
    chaos: caught (late-grant)
    simulation: missed
    tests: caught
a late renewal that counts:
    model: caught
    simulation: missed
    tests: caught
a loss that waits for another lease's:
    simulation: missed
    tests: caught
a loss that waits for the renewal:
    chaos: caught (overdue)
    simulation: missed
    tests: caught
a loss that waits for the timer:
    chaos: caught (overdue)
    simulation: missed
    tests: caught
a majority one too small:
    chaos: caught (overlap)
    model: caught
    simulation: caught
    tests: caught
a node blamed for the client's pause:
    simulation: missed
    tests: caught
a node that forgot a limit counts at once:
    simulation: missed
    tests: caught
a promoted server as old as its process:
    chaos: caught (overlap)
    model: caught
    simulation: missed
    tests: caught
a promotion that is no past:
    chaos: caught (overlap)
    model: caught
    simulation: missed
    tests: caught
a promotion's date that is relied on but not stored:
    model: caught
    simulation: missed
    tests: caught
a reclaim for only the validity that is left:
    chaos: caught (overlap)
    model: caught
    simulation: missed
    tests: caught
a reclaim on a node that is no backer:
    chaos: caught (overlap)
    model: caught
    simulation: missed
    tests: caught
a reclaim over a tombstone:
    simulation: missed
    tests: caught
a reclaim over another's value:
    chaos: caught (overlap)
    model: caught
    simulation: missed
    tests: caught
a reclaim that counts after the grace:
    model: caught
    simulation: missed
    tests: caught
a reclaim that keeps a replica's short expiry:
    chaos: caught (overlap)
    simulation: missed
    tests: caught
a reclaim under a higher fencing mark:
    chaos: caught (refused-write)
    simulation: missed
    tests: caught
a reclaim with no margin for another client's dates:
    simulation: missed
    tests: caught
a renewal that counts a new process:
    chaos: caught (overlap)
    model: caught
    simulation: missed
    tests: caught
a renewal that counts an unconfirmed reclaim:
    model: caught
    simulation: missed
    tests: caught
a renewal that need not write:
    model: caught
    simulation: missed
    tests: caught
a renewal that needs an old epoch:
    simulation: missed
    tests: caught
a renewal that revives:
    chaos: caught (holder-order)
    simulation: caught
    tests: caught
a renewal that shortens:
    simulation: missed
    tests: caught
a renewal that waits its turn:
    simulation: missed
    tests: caught
a renewal without acks:
    chaos: caught (overlap)
    model: caught
    simulation: missed
    tests: caught
a replaced primary's yes that counts:
    chaos: caught (overlap)
    model: caught
    simulation: missed
    tests: caught
a resume after a forced release:
    simulation: missed
    tests: caught
a rolling restart taken for a new set:
    chaos: caught (overlap)
    model: caught
    simulation: missed
    tests: caught
a round that waits for every node:
    simulation: missed
    tests: caught
a run missed for a failover long past:
    simulation: missed
    tests: caught
a server that votes twice:
    chaos: caught (overlap)
    simulation: missed
    tests: caught
a side key in another Cluster slot:
    simulation: caught
    tests: caught
a side key that does not start with its lock's:
    simulation: missed
    tests: caught
a single attempt that waits out every grace:
    simulation: missed
    tests: caught
a slot given twice:
    chaos: caught (overlap)
    simulation: caught
    tests: caught
a slot map that keeps expired holders:
    simulation: missed
    tests: caught
a slot that never lapses:
    simulation: missed
    tests: caught
a slot used before its time:
    simulation: missed
    tests: caught
a split vote left unsettled:
    simulation: missed
    tests: caught
a storm of retries in an outage:
    simulation: missed
    tests: caught
a stretch that overlaps the last:
    chaos: caught (over-limit)
    simulation: caught
    tests: caught
a suspension ignored:
    simulation: missed
    tests: caught
a timer that stays set for a later lease:
    chaos: caught (unexplained-loss)
    simulation: missed
    tests: caught
a token accepted by a minority:
    chaos: caught (holder-order)
    model: caught
    simulation: caught
    tests: caught
a token given in a grace:
    model: caught
    simulation: missed
    tests: caught
a value resumed twice:
    simulation: missed
    tests: caught
a value reused after release:
    chaos: caught (overlap)
    model: caught
    simulation: caught
    tests: caught
a waiter that does not poll:
    simulation: caught
    tests: caught
a watchdog that renews late:
    simulation: missed
    tests: caught
a yes with too few acks:
    chaos: caught (overlap)
    model: caught
    simulation: missed
    tests: caught
a young yes that counts:
    chaos: caught (overlap)
    model: caught
    simulation: caught
    tests: caught
an acquire that takes over a key:
    chaos: caught (overlap)
    model: caught
    simulation: caught
    tests: caught
an age that goes back:
    simulation: missed
    tests: caught
an end that can be undone:
    simulation: caught
    tests: caught
an epoch that is not read again:
    chaos: caught (overlap)
    model: caught
    simulation: missed
    tests: caught
an error taken for a no:
    simulation: missed
    tests: caught
contexts that end after the release:
    chaos: caught (not-told)
    simulation: caught
    tests: caught
drift ignored:
    chaos: caught (overpromise)
    model: caught
    simulation: caught
    tests: caught
every request costs the same:
    simulation: missed
    tests: caught
'gap: a TTL above the cap, on one node':
    model: caught
'gap: a TTL above the cap, on three nodes':
    model: caught
'gap: a restarted set looks new':
    model: caught
'gap: a round that outlasts the cap':
    model: caught
'gap: a second failover hides a loss':
    model: caught
'gap: an old primary that keeps clients':
    model: caught
'gap: no older node can object':
    model: caught
go-redis left to resend:
    simulation: missed
    tests: caught
half of the nodes taken for a new set:
    chaos: caught (overlap)
    simulation: missed
    tests: caught
no grace:
    chaos: caught (overlap)
    model: caught
    simulation: caught
    tests: caught
no grace after a restart that the client saw:
    chaos: caught (overlap)
    model: caught
    simulation: caught
    tests: caught
no healing:
    simulation: missed
    tests: caught
no new youth when a replica attaches:
    chaos: caught (overlap)
    model: caught
    simulation: missed
    tests: caught
no reclaim until the next renewal:
    simulation: missed
    tests: caught
no veto for an older node:
    chaos: caught (overlap)
    model: caught
    simulation: caught
    tests: caught
release without comparing the value:
    chaos: caught (overlap)
    model: caught
    simulation: caught
    tests: caught
release without comparing the value, in a batch:
    chaos: caught (overlap)
    model: caught
    simulation: caught
    tests: caught
requests that overtake those in flight:
    simulation: missed
    tests: caught
the first name decides for all:
    chaos: caught (overlap)
    simulation: caught
    tests: caught
the restart rule off:
    chaos: caught (overlap)
    model: caught
    simulation: caught
    tests: caught
trust that forgets a rival's longer TTL:
    chaos: caught (overlap)
    model: caught
    simulation: missed
    tests: caught
validity counted from the reply:
    chaos: caught (overlap)
    model: caught
    simulation: caught
    tests: caught
validity counted from the reply, in every round:
    chaos: caught (overlap)
    model: caught
    simulation: caught
    tests: caught
youth is the larger of TTL and minimum hold, not their sum:
    simulation: missed
    tests: caught
youth that ignores the life of a key:
    chaos: caught (overlap)
    simulation: caught
    tests: caught
