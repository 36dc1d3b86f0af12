# What each check made of each bug in bugs.yaml, when it was last run. tools/mutants writes this file.
Fence asks no node:
    chaos: caught (token-order)
    model: caught
    simulation: caught
    tests: caught
a SET without NX:
    chaos: caught (overlap)
    model: caught
    tests: caught
a backer made by any late yes:
    model: caught
    tests: caught
a barred server that is asked:
    tests: caught
a cap on an epoch's youth:
    chaos: caught (overlap)
    model: caught
    tests: caught
a cap under the strict rule:
    tests: caught
a failed claim left on the nodes:
    tests: caught
a failed release forgotten:
    tests: caught
a fencing mark that never expires:
    chaos: caught (leftover)
    tests: caught
a first reader that takes over a key:
    chaos: caught (overlap)
    tests: caught
a first waiter that takes a held lock:
    chaos: caught (overlap)
    tests: caught
a grace after a restart, with the rule off:
    tests: caught
a grace dated by the holder's sighting:
    model: caught
    tests: caught
a grace with no cap:
    tests: caught
a grant in a young epoch:
    chaos: caught (overlap)
    model: caught
    tests: caught
a heal that takes another's hold:
    chaos: caught (overlap)
    tests: caught
a heal that takes another's rest:
    tests: caught
a key that ends before its minimum hold:
    tests: caught
a last reader that frees another's hold:
    chaos: caught (overlap)
    tests: caught
a last reader that frees another's key:
    chaos: caught (overlap)
    tests: caught
a late majority that makes a holder:
    chaos: caught (late-grant)
    simulation: missed
    tests: caught
a late renewal that counts:
    model: caught
    tests: caught
a loss that waits for another lease's:
    tests: caught
a loss that waits for the renewal:
    chaos: caught (overdue)
    tests: caught
a loss that waits for the timer:
    chaos: caught (overdue)
    tests: caught
a majority one too small:
    chaos: caught (overlap)
    model: caught
    simulation: caught
    tests: caught
a node blamed for the client's pause:
    tests: caught
a node that forgot a limit counts at once:
    tests: caught
a promoted server as old as its process:
    chaos: caught (overlap)
    model: caught
    tests: caught
a promotion that is no past:
    chaos: caught (overlap)
    model: caught
    tests: caught
a promotion's date that is relied on but not stored:
    model: caught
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
    tests: caught
a renewal that counts a new process:
    chaos: caught (overlap)
    model: caught
    tests: caught
a renewal that counts an unconfirmed reclaim:
    model: caught
    tests: caught
a renewal that need not write:
    model: caught
    tests: caught
a renewal that needs an old epoch:
    tests: caught
a renewal that revives:
    chaos: caught (holder-order)
    tests: caught
a renewal that shortens:
    tests: caught
a renewal that waits its turn:
    tests: caught
a renewal without acks:
    chaos: caught (overlap)
    model: caught
    tests: caught
a replaced primary's yes that counts:
    chaos: caught (overlap)
    model: caught
    tests: caught
a resume after a forced release:
    tests: caught
a rolling restart taken for a new set:
    chaos: caught (overlap)
    model: caught
    tests: caught
a round that waits for every node:
    simulation: missed
    tests: caught
a run missed for a failover long past:
    tests: caught
a server that votes twice:
    chaos: caught (overlap)
    simulation: missed
    tests: caught
a side key in another Cluster slot:
    tests: caught
a side key that does not start with its lock's:
    tests: caught
a single attempt that waits out every grace:
    tests: caught
a slot given twice:
    chaos: caught (overlap)
    tests: caught
a slot map that keeps expired holders:
    tests: caught
a slot that never lapses:
    tests: caught
a slot used before its time:
    tests: caught
a split vote left unsettled:
    tests: caught
a storm of retries in an outage:
    tests: caught
a stretch that overlaps the last:
    chaos: caught (over-limit)
    tests: caught
a suspension ignored:
    tests: caught
a timer that stays set for a later lease:
    chaos: caught (unexplained-loss)
    tests: caught
a token accepted by a minority:
    chaos: caught (holder-order)
    model: caught
    simulation: caught
    tests: caught
a token given in a grace:
    model: caught
    tests: caught
a value resumed twice:
    tests: caught
a value reused after release:
    chaos: caught (overlap)
    model: caught
    tests: caught
a waiter that does not poll:
    tests: caught
a watchdog that renews late:
    tests: caught
a yes with too few acks:
    chaos: caught (overlap)
    model: caught
    tests: caught
a young yes that counts:
    chaos: caught (overlap)
    model: caught
    tests: caught
an acquire that takes over a key:
    chaos: caught (overlap)
    model: caught
    tests: caught
an age that goes back:
    tests: caught
an end that can be undone:
    tests: caught
an epoch that is not read again:
    chaos: caught (overlap)
    model: caught
    tests: caught
an error taken for a no:
    simulation: missed
    tests: caught
contexts that end after the release:
    chaos: caught (not-told)
    tests: caught
drift ignored:
    chaos: caught (overpromise)
    model: caught
    simulation: caught
    tests: caught
every request costs the same:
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
    tests: caught
no grace:
    chaos: caught (overlap)
    model: caught
    simulation: missed
    tests: caught
no grace after a restart that the client saw:
    chaos: caught (overlap)
    model: caught
    simulation: missed
    tests: caught
no healing:
    tests: caught
no new youth when a replica attaches:
    chaos: caught (overlap)
    model: caught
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
    tests: caught
release without comparing the value, in a batch:
    chaos: caught (overlap)
    model: caught
    tests: caught
requests that overtake those in flight:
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
    tests: caught
youth that ignores the life of a key:
    chaos: caught (overlap)
    tests: caught
