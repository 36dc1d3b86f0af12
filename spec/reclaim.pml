/*
 * Grace and reclaim on three independent nodes, any or all of which restart.
 * Time and messages are as in redlock.pml. A promotion is a restart that every
 * client knows of. No node has a veto here, as it may be out of reach.
 *
 * check.sh sets the bounds:
 *   TTL0, TTL1  each client's TTL
 *   CAP         the longest grace
 *   RESTARTS    how many times a node may restart
 *   RENEWERS    how many of the clients renew and reclaim
 *   UNSEEN      the nodes whose past client 1 did not see, as a bit mask
 */

#define DRIFT       1
#define TTL(c)      (c == 0 -> TTL0 : TTL1)
#define VALIDITY(c) (TTL(c) - DRIFT)
#define LONGEST     (TTL0 > TTL1 -> TTL0 : TTL1)
#define YOUNG       LONGEST
#define GRACE       (CAP < YOUNG -> CAP : YOUNG)

#define BIT(n)      (1 << (n))
#define IN(s, n)    (((s) >> (n)) & 1)
#define MAJORITY(s) (IN(s, 0) + IN(s, 1) + IN(s, 2) >= 2)

#define FREE     0
#define VALUE(c) ((c) + 1)

typedef Node {
	byte key;
	byte life;  /* ticks until the key expires */
	byte youth  /* ticks until the node is no longer young */
}

typedef Client {
	byte valid;    /* ticks until Until; it holds the lock while this is not 0 */
	byte offer;    /* what valid would be if the open round were granted now */
	byte yes;      /* the nodes whose yes in that round may count */
	byte green;    /* those that were young when they said yes to an acquire */
	byte young;    /* the nodes that have been young while that acquire was open */
	byte reborn;   /* the nodes that started too late for that round to vouch for them */
	byte recent;   /* the same for the last granted round */
	byte backers;  /* the nodes whose yes to the last granted round counted */
	byte doubted;  /* the nodes with a reclaim that is not confirmed */
	byte owed      /* for the check: the nodes that forgot a yes which it has not reclaimed */
}

Node node[3];
Client client[2];
byte restarts;
hidden byte i;

#define me    client[c]
#define rival client[1 - c]

#define AGE(n)           (YOUNG - node[n].youth)
#define YOUNGER_THAN(t)  ((AGE(0) < (t)) | (AGE(1) < (t)) << 1 | (AGE(2) < (t)) << 2)
#define YOUNG_NODES      YOUNGER_THAN(YOUNG)
#define WITHIN_GRACE(n)  (AGE(n) < GRACE)
#define NO_KNOWN_PAST    (c == 1 -> UNSEEN : 0)
#define LOOKS_NEW        MAJORITY(me.young & NO_KNOWN_PAST)
#define SPARED(n)        (IN(NO_KNOWN_PAST, n) && LOOKS_NEW)
#define IN_GRACE(n)      (WITHIN_GRACE(n) && !SPARED(n))

#define HAS(n)     (node[n].key == VALUE(c))
#define MAY_PUT(n) (node[n].key == FREE || HAS(n))

inline forget(n) { node[n].key = FREE; node[n].life = 0 }
inline put(n, ticks) {
	node[n].life = (HAS(n) && node[n].life > ticks -> node[n].life : ticks);
	node[n].key = VALUE(c)
}

/* The documented gaps, which the search stays out of. */
#define GAP_NEW_SET    LOOKS_NEW
#define GAP_CAP(s)     (rival.owed & (s))
#define GAP_SLOW_ROUND (me.owed && VALIDITY(c) - me.offer >= GRACE)  /* the cap's gap, before the grant */

/* Nothing makes up for a missed grace once the rival has a vote from that node. */
inline settle(n) { me.owed = me.owed & ~(BIT(n) & ~rival.green) }

/* A rival with a longer TTL can keep a round open for that much longer. */
#define LONGER (LONGEST - TTL(c))

inline open_round() {
	me.offer = VALIDITY(c);
	me.young = (me.valid == 0 -> YOUNG_NODES : 0);
	me.reborn = (c < RENEWERS -> YOUNGER_THAN(LONGER) : 0)
}

inline close_round() {
	me.offer = 0; me.yes = 0; me.green = 0; me.young = 0; me.reborn = 0;
	me.owed = me.owed & (me.backers | rival.green)
}

inline grant() {
	me.valid = me.offer;
	me.backers = me.yes;
	me.recent = me.reborn;
	me.doubted = me.doubted & me.backers;
	close_round()
}

/* A key that outlived its value could only refuse, so it goes at once. */
inline release() {
	for (i : 0 .. 2) {
		if
		:: HAS(i) -> forget(i)
		:: else
		fi
	}
	me.valid = 0; me.backers = 0; me.recent = 0; me.doubted = 0; me.owed = 0;
	close_round()
}

#define ACQUIRING (me.valid == 0 && me.offer > 0)
#define HOLDING   (me.valid > 0 && c < RENEWERS)
#define RENEWING  (me.valid > 0 && me.offer > 0)

#define MATURE   (me.yes & ~me.green)
#define EXCEPTED (MAJORITY(me.young) && MAJORITY(me.yes))

#define TRUSTED(n)      (IN(me.backers, n) || !IN(me.recent, n))
#define COUNTS(n)       (TRUSTED(n) && !IN(me.doubted, n))
#define MAY_RECLAIM(n)  IN(me.backers, n)
#define RECLAIMED_LIFE  TTL(c)

/* Whichever kind the last granted round was, a late yes to it counts no more often than this. */
#define COUNTS_LATE(n) (COUNTS(n) || (!WITHIN_GRACE(n) && !GAP_CAP(BIT(n))))

inline ask(n) {
	if
	:: d_step {
		ACQUIRING && !IN(me.yes, n) && MAY_PUT(n) && !IN_GRACE(n) ->
		put(n, TTL(c));
		me.yes = me.yes | BIT(n);
		me.green = me.green | YOUNG_NODES & BIT(n)
	   }
	:: d_step {
		RENEWING && !IN(me.yes, n) && HAS(n) && COUNTS(n) ->
		put(n, TTL(c));
		me.yes = me.yes | BIT(n);
		settle(n)
	   }
	:: d_step {  /* a late yes to the last granted round */
		HOLDING && !IN(me.backers, n) && MAY_PUT(n) && COUNTS_LATE(n) ->
		put(n, TTL(c));
		me.backers = me.backers | BIT(n)
	   }
	:: d_step {  /* a reclaim is sent */
		HOLDING && MAY_RECLAIM(n) && WITHIN_GRACE(n) ->
		me.doubted = me.doubted | BIT(n)
	   }
	:: d_step {  /* its yes is heard in time */
		IN(me.doubted, n) && MAY_PUT(n) && WITHIN_GRACE(n) ->
		put(n, RECLAIMED_LIFE);
		me.backers = me.backers | BIT(n);
		me.doubted = me.doubted & ~BIT(n);
		settle(n)
	   }
	:: d_step {  /* a heal, or any request whose answer is not heard */
		HOLDING && MAY_PUT(n) -> put(n, TTL(c))
	   }
	fi
}

inline act() {
	if
	:: d_step { me.offer == 0 && (me.valid == 0 || HOLDING) -> open_round() }
	:: ask(0)
	:: ask(1)
	:: ask(2)
	:: d_step {
		ACQUIRING && (MAJORITY(MATURE) || (EXCEPTED && !GAP_NEW_SET && !GAP_CAP(me.green) && !GAP_SLOW_ROUND)) ->
		assert(rival.valid == 0);  /* never two holders */
		me.yes = (MAJORITY(MATURE) -> MATURE : me.yes);
		grant()
	   }
	:: d_step { RENEWING && MAJORITY(me.yes) -> grant() }
	:: d_step { RENEWING -> close_round() }
	:: d_step { me.valid > 0 || me.offer > 0 -> release() }
	fi
}

/* A node may keep its key, or an older copy that expires sooner. */
inline restart(n, kept) {
	for (i : 0 .. 1) {
		client[i].young = client[i].young | (client[i].valid == 0 && client[i].offer > 0) << n;
		client[i].reborn = client[i].reborn | (i < RENEWERS && client[i].offer > 0) << n;
		client[i].recent = client[i].recent | (i < RENEWERS && client[i].valid > 0) << n;
		client[i].owed = client[i].owed | (VALIDITY(i) > CAP -> (client[i].backers | client[i].yes) & BIT(n) : 0)
	}
	node[n].life = (node[n].life < kept -> node[n].life : kept);
	node[n].key = (node[n].life > 0 -> node[n].key : FREE);
	node[n].youth = YOUNG;
	restarts++
}

/* The nodes are alike, so they restart in order, unless UNSEEN tells them apart. */
#define MAY_RESTART(n) (restarts < RESTARTS && (n <= restarts || UNSEEN))

inline befall(n) {
	if
	:: d_step { node[n].life <= DRIFT -> forget(n) }  /* its clock ran fast */
	:: d_step { MAY_RESTART(n) -> restart(n, 0) }
	:: d_step { MAY_RESTART(n) -> restart(n, DRIFT + 1) }
	fi
}

#define LESS(t) t = (t > 0 -> t - 1 : 0)

inline age(n) {
	node[n].key = (node[n].life == 1 -> FREE : node[n].key);
	LESS(node[n].life);
	LESS(node[n].youth)
}

inline wait() {
	if
	:: me.valid == 1 || (me.valid == 0 && me.offer == 1) -> release()
	:: else -> LESS(me.valid); LESS(me.offer)
	fi
}

proctype Holder(bit c) {
	do
	:: act()
	od
}

proctype Surroundings() {
	bit c;
	do
	:: befall(0)
	:: befall(1)
	:: befall(2)
	:: d_step { age(0); age(1); age(2); c = 0; wait(); c = 1; wait(); c = 0 }
	od
}

init {
	atomic { run Holder(0); run Holder(1); run Surroundings() }
}
