/*
 * Horizon, grace and reclaim on three independent nodes. Any or all of them forget,
 * at any time and any number of times. Time and messages are as in redlock.pml, but
 * clocks do not drift. Clients remember nothing between holds, so each attempt is
 * that of a fresh client.
 *
 * check.sh sets the bounds:
 *   HORIZON     the longest time for which a yes is relied on
 *   TTL0, TTL1  each client's TTL
 *   RENEWERS    how many of the clients renew and reclaim
 *   MISHAPS     1 if node 0 may also evict, and have a value forced out or replaced
 */

#define MIN(a, b) ((a) < (b) -> (a) : (b))
#define MAX(a, b) ((a) > (b) -> (a) : (b))
#define LESS(t)   t = (t > 0 -> t - 1 : 0)
#define TTL(c)    (c == 0 -> TTL0 : TTL1)

#define BIT(n)      (1 << (n))
#define IN(s, n)    (((s) >> (n)) & 1)
#define MAJORITY(s) (IN(s, 0) + IN(s, 1) + IN(s, 2) >= 2)

#define FREE        0
#define VALUE(c)    ((c) + 1)
#define STAND_IN(c) ((c) + 3)

typedef Node {
	byte key;
	byte life;    /* ticks until the key expires */
	byte grace;   /* ticks until the grace ends, by the earliest date that a client can have */
	bool evicted  /* no client has yet seen its latest eviction */
}

typedef Client {
	byte valid;      /* ticks until Until; it holds the lock while this is not 0 */
	byte offer;      /* what valid would be if the open round were granted now */
	byte yes;        /* the nodes whose yes in that round counts */
	byte backing[3]; /* ticks for which it relies on each node's latest yes that counted */
	byte replacing   /* ticks until the deadline of a reclaim that would replace the rival's value on node 0 */
}

Node node[3];
Client client[2];
hidden byte i;

#define me    client[c]
#define rival client[1 - c]

#define HAS(n)     (node[n].key == VALUE(c))
#define MAY_PUT(n) (node[n].key == FREE || HAS(n))

#define RELIANCE MIN(TTL(c), HORIZON)
#define GRACE    HORIZON

/* The count of evictions is read after the request, so no yes hides one. */
#define SEES_EVICTION(n) node[n].evicted
#define IN_GRACE(n)      (node[n].grace > 0 || SEES_EVICTION(n))
#define MAY_GRANT(n)     (!IN_GRACE(n))

#define BACKER(n)       (me.backing[n] > 0)
#define BACKING_LEFT(t) (t > 0 -> t - 1 : 0)
#define COUNTS(n)       (BACKER(n) || !IN_GRACE(n))
#define MAY_RECLAIM(n)  (BACKER(n) && MAY_PUT(n))
#define RENEWED_LIFE    TTL(c)

/* A reclaim replaces only a value that its sender saw on a backer, and only while that backing lasts. */
#define MAY_REPLACE   (BACKER(0) && node[0].key == VALUE(1 - c))
#define DEADLINE_LEFT (me.replacing > 0 -> me.replacing - 1 : 0)
#define STAND_IN_LIFE HORIZON

inline forget(n) { node[n].key = FREE; node[n].life = 0 }
inline put(n, ticks) {
	node[n].life = (HAS(n) -> MAX(node[n].life, ticks) : ticks);
	node[n].key = VALUE(c)
}

inline close_round() { me.offer = 0; me.yes = 0 }

/* A key that outlived its value could only refuse, so it goes at once. */
inline release() {
	for (i : 0 .. 2) {
		me.backing[i] = 0;
		if
		:: HAS(i) || node[i].key == STAND_IN(c) -> forget(i)
		:: else
		fi
	}
	me.valid = 0;
	rival.replacing = 0;
	close_round()
}

#define ACQUIRING (me.valid == 0 && me.offer > 0)
#define HOLDING   (me.valid > 0 && c < RENEWERS)
#define RENEWING  (me.valid > 0 && me.offer > 0)

/* A yes makes a backer whether or not its round is granted. */
inline count_yes(n) {
	me.yes = me.yes | BIT(n);
	me.backing[n] = (c < RENEWERS -> me.offer : 0)
}

inline ask(n) {
	if
	:: d_step { ACQUIRING && !IN(me.yes, n) && MAY_PUT(n) && MAY_GRANT(n) -> put(n, TTL(c)); count_yes(n) }
	:: d_step {  /* a renewal, or a reclaim. A holder may date a grace late, so it may reclaim at any time */
		RENEWING && !IN(me.yes, n) && ((HAS(n) && COUNTS(n)) || MAY_RECLAIM(n)) ->
		put(n, RENEWED_LIFE); count_yes(n)
	   }
	:: d_step {  /* a heal, or any request whose answer does not count */
		c < RENEWERS && (me.valid > 0 || ACQUIRING) && MAY_PUT(n) -> put(n, TTL(c))
	   }
	fi
}

proctype Holder(bit c) {
	do
	:: d_step { me.offer == 0 && (me.valid == 0 || HOLDING) -> me.offer = RELIANCE }
	:: ask(0)
	:: ask(1)
	:: ask(2)
	:: d_step {
		MAJORITY(me.yes) ->
		assert(rival.valid == 0);  /* never two holders */
		me.valid = me.offer;
		close_round()
	   }
	:: d_step { MISHAPS && HOLDING && MAY_REPLACE -> me.replacing = MAX(me.backing[0], 1) }
	:: d_step {  /* the replacing reclaim lands, perhaps after its sender has let go */
		me.replacing > 0 && node[0].key == VALUE(1 - c) -> forget(0)
	   }
	:: d_step { RENEWING -> close_round() }
	:: d_step { me.valid > 0 || me.offer > 0 -> release() }
	od
}

/* A node comes back empty, or with an older copy of its key that expires sooner. */
inline restart(n) {
	if
	:: d_step { forget(n); node[n].grace = GRACE; node[n].evicted = false }
	:: d_step { node[n].life > 1 -> node[n].life = 1; node[n].grace = GRACE; node[n].evicted = false }
	fi
}

inline wait() {
	me.replacing = DEADLINE_LEFT;
	for (i : 0 .. 2) { me.backing[i] = BACKING_LEFT(me.backing[i]) }
	if
	:: me.valid == 1 || (me.valid == 0 && me.offer == 1) -> release()
	:: else -> LESS(me.valid); LESS(me.offer); me.yes = (me.offer > 0 -> me.yes : 0)
	fi
}

proctype Surroundings() {
	bit c;
	do
	:: restart(0)
	:: restart(1)
	:: restart(2)
	:: d_step { MISHAPS -> forget(0); node[0].evicted = true; node[0].grace = 0 }
	:: d_step { node[0].evicted -> node[0].evicted = false; node[0].grace = GRACE }  /* its first sighting */
	:: d_step {  /* a forced release */
		MISHAPS && node[0].key != FREE && node[0].key < STAND_IN(0) ->
		node[0].key = STAND_IN(node[0].key - 1); node[0].life = STAND_IN_LIFE
	   }
	:: d_step {
		for (i : 0 .. 2) {
			node[i].key = (node[i].life == 1 -> FREE : node[i].key);
			LESS(node[i].life);
			LESS(node[i].grace)
		}
		c = 0; wait(); c = 1; wait(); c = 0
	   }
	od
}

init {
	atomic { run Holder(0); run Holder(1); run Surroundings() }
}
