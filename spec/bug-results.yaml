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
a backer for ever:
    model: caught
    tests: caught
a barred server that is asked:
    tests: caught
a booking that is kept:
    tests: caught
a cancellation that is not announced:
    tests: caught
a cancellation whose copy opens nothing:
    tests: caught
a change of policy that goes unseen on a server with no count of evictions:
    tests: caught
a confirmation that only reads the key:
    model: caught
a confirmation that starts the TTL again:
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
a first call that fails on a new server:
    tests: caught
a first reader that takes over a key:
    chaos: caught (overlap)
    simulation: caught
    tests: caught
a first waiter that takes a held lock:
    chaos: caught (overlap)
    simulation: caught
    tests: caught
a forced release with no stand-in:
    tests: caught
a grace after a restart, with the rule off:
    tests: caught
a grace as long as the asker's TTL:
    model: caught
    tests: caught
a grace shorter than the horizon:
    model: caught
    tests: caught
a grace that begins again:
    tests: caught
a grant just after a replica has attached:
    model: caught
    tests: caught
a grant that is not judged again when it is heard:
    tests: caught
a grant with a stale vouch:
    model: caught
    tests: caught
a grant with no vouch from after the grace:
    model: caught
    tests: caught
a group that ignores its new shard's clock:
    tests: caught
a group's renewal that extends nothing:
    tests: caught
a handle that is not on record:
    tests: caught
a heal that takes another's hold:
    chaos: caught (overlap)
    simulation: missed
    tests: caught
a heal that takes another's minimum hold:
    simulation: missed
    tests: caught
a job that starts though its lock was lost while the start was stored:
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
a last renewal on the old primary that stores only a TTL:
    model: caught
    tests: caught
a late majority that makes a holder:
    chaos: caught (late-grant)
    simulation: missed
    tests: caught
a late renewal that counts:
    model: caught
    simulation: missed
    tests: caught
a limit's key that the last writer expires:
    tests: caught
a limit's oldest node is outvoted:
    tests: caught
a lock that is handed out though it was lost while its record was written:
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
a member that leaves before its work returns:
    tests: caught
a move past a primary that was never seen:
    model: caught
    tests: caught
a move that forgets how old a vouch may be:
    model: caught
    tests: caught
a move that leaves a short key behind:
    model: caught
    tests: caught
a new primary dated without the authority:
    tests: caught
a node blamed for the client's pause:
    simulation: missed
    tests: caught
a node that forgot a limit gives its burst again:
    tests: caught
a promoted server as old as its process:
    model: caught
    tests: caught
a promoted server that vouches for itself:
    tests: caught
a promotion's grace without the lag:
    model: caught
    tests: caught
a reader that copies nothing:
    tests: caught
a reclaim for only the validity that is left:
    model: caught
    tests: caught
a reclaim on a node that is no backer:
    model: caught
    tests: caught
a reclaim over a tombstone:
    tests: caught
a reclaim over another's value:
    model: caught
    tests: caught
a reclaim that keeps a replica's short expiry:
    tests: caught
a reclaim that replaces whatever it finds:
    model: caught
    tests: caught
a reclaim under a higher fencing mark:
    tests: caught
a record that is missing, by a count of evictions from before:
    tests: caught
a record that is not put back:
    tests: caught
a record that waits for no replica:
    tests: caught
a refused dial that takes a server down:
    tests: caught
a renewal that counts any node in its grace:
    model: caught
    tests: caught
a renewal that need not write:
    model: caught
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
a renewal that waits out the grace:
    tests: caught
a renewal without acks:
    model: caught
    tests: caught
a replacing reclaim with no deadline:
    model: caught
    tests: caught
a replica that attaches unnoticed:
    model: caught
    tests: caught
a replicated server's restart without the lag:
    model: caught
    tests: caught
a restart that begins no reign:
    model: caught
    tests: caught
a resume after a forced release:
    simulation: missed
    tests: caught
a resumed lock that is handed out though it was lost meanwhile:
    tests: caught
a round that waits for every node:
    simulation: missed
    tests: caught
a server that votes twice:
    chaos: caught (overlap)
    simulation: missed
    tests: caught
a server trusted though it hides promotions:
    tests: caught
a short horizon under the strict rule:
    tests: caught
a sibling taken for the old primary:
    tests: caught
a side key in another Cluster slot:
    simulation: caught
    tests: caught
a side key that does not start with its lock's:
    simulation: missed
    tests: caught
a sighting believed of another process:
    model: caught
    tests: caught
a sighting that is not stored:
    tests: caught
a sighting that moves back:
    tests: caught
a silent connection that holds up the others:
    tests: caught
a single attempt that waits out every grace:
    tests: caught
a slot given twice:
    chaos: caught (overlap)
    simulation: caught
    tests: caught
a slot map that keeps expired holders:
    simulation: missed
    tests: caught
a slot that leaves its grace behind:
    tests: caught
a slot that never lapses:
    simulation: missed
    tests: caught
a slot used before its time:
    simulation: missed
    tests: caught
a slot's date that is ignored:
    tests: caught
a split vote left unsettled:
    simulation: missed
    tests: caught
a stand-in shorter than the horizon:
    model: caught
    tests: caught
a storm of retries in an outage:
    simulation: missed
    tests: caught
a stretch that overlaps the last:
    chaos: caught (over-limit)
    simulation: caught
    tests: caught
a surplus that is kept:
    tests: caught
a suspension ignored:
    simulation: missed
    tests: caught
a swap that is dropped when its lock is released:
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
    tests: caught
a value replaced after a restart:
    tests: caught
a value replaced on a node that is no backer:
    model: caught
a value resumed twice:
    simulation: missed
    tests: caught
a value reused after release:
    model: caught
    tests: caught
a vote for a server that cannot be dated:
    tests: caught
a vouch dated when it is stored:
    model: caught
    tests: caught
a vouch judged at the sending of a grant:
    model: caught
    tests: caught
a waiter that does not poll:
    simulation: caught
    tests: caught
a watchdog that renews late:
    tests: caught
a writer that does not look for restarts:
    tests: caught
a writer that remembers its own version:
    tests: caught
a yes relied on beyond its vouch:
    model: caught
    tests: caught
a yes relied on for a whole TTL:
    model: caught
    tests: caught
a yes with too few acks:
    model: caught
    tests: caught
an acquire that takes over a key:
    chaos: caught (overlap)
    model: caught
    simulation: caught
    tests: caught
an address that is not dialled again:
    tests: caught
an end that can be undone:
    simulation: caught
    tests: caught
an epoch that is not read again:
    model: caught
    tests: caught
an error taken for a no:
    tests: caught
an eviction that begins no reign:
    model: caught
    tests: caught
an heir that drops the grace it inherits:
    model: caught
    tests: caught
an heir whose clock is ahead:
    tests: caught
an old key trusted beyond the horizon:
    model: caught
an old primary taken for gone, though it may have an heir:
    model: caught
    tests: caught
an old sighting believed of a primary that comes back:
    tests: caught
an uptime taken as exact:
    tests: caught
another process that begins no reign:
    tests: caught
calls merged after a refusal:
    tests: caught
calls merged behind a proxy:
    tests: caught
calls of two scripts merged into one:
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
evictions counted before the request:
    model: caught
    tests: caught
evictions counted only under a policy that evicts:
    tests: caught
go-redis left to resend:
    tests: caught
members that share whatever their number of parts:
    tests: caught
more lanes for a link that is slow from load:
    tests: caught
no grace:
    model: caught
    tests: caught
no grace after a failover that lost a write:
    model: caught
    tests: caught
no healing:
    simulation: missed
    tests: caught
no reclaim of a key that was evicted just after its renewal:
    tests: caught
no reclaim until the next renewal:
    tests: caught
one of a Cluster's primaries believed:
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
the first Sentinel believed:
    tests: caught
the first name decides for all:
    chaos: caught (overlap)
    simulation: caught
    tests: caught
validity counted from the reply:
    model: caught
    tests: caught
validity counted from the reply, in every round:
    model: caught
    tests: caught
