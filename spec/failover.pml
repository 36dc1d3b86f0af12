/*
 * One replicated node. Member 0 is the first primary, and the others are promoted
 * in turn. An old primary lives on, any request may go to it, and the authority may
 * name it for LAG more ticks. A dead one is one that nobody asks.
 *
 * Time and messages are as in redlock.pml, but clocks do not drift, so every margin
 * here is exact. Clients remember nothing between holds: each attempt is that of a
 * fresh client, which knows only the sighting and the vouch on the server.
 *
 * check.sh sets the bounds:
 *   TTL0, TTL1  each client's TTL
 *   MEMBERS     2 or 3
 *   RENEWERS    how many of the clients renew and reclaim
 *   MISHAPS     how many restarts, evictions and forced releases there may be in all
 *   HANDOVERS   1 if a failover may be one that lost nothing
 */

#define HORIZON 3
#define LAG     1
#define FRESH   1

#define MIN(a, b) ((a) < (b) -> (a) : (b))
#define MAX(a, b) ((a) > (b) -> (a) : (b))
#define LESS(t)   t = (t > 0 -> t - 1 : 0)
#define TTL(c)    (c == 0 -> TTL0 : TTL1)

#define FREE        0
#define VALUE(c)    ((c) + 1)
#define STAND_IN(c) ((c) + 3)

/* How far a server has come in its reign. */
#define REPLICA 0
#define UNSEEN  1  /* it has no sighting of its own */
#define SEEN    2
#define SETTLED 3  /* it has a vouch from after its grace */

typedef Server {
	byte stage;
	byte key;
	byte life;   /* ticks until the key expires */
	byte grace;  /* ticks until the grace ends, by the sighting */
	byte vouch;  /* ticks until the stored vouch is a horizon old */
	byte reach   /* ticks until the last vouch that the authority can give is that old */
}

typedef Client {
	byte valid;       /* ticks until Until; it holds the lock while this is not 0 */
	byte age;         /* 1 + the ticks since its open round was sent; 0 if there is none */
	bool yes;         /* that round has a yes on its way back */
	byte from;        /* the server that said it */
	byte home;        /* the server that gave the last yes that counted */
	byte kept;        /* ticks for which it relies on its key there */
	byte unrivalled;  /* ticks until a primary that it never saw can have ended its grace */
	byte replacing;   /* ticks until the deadline of a reclaim that would replace the rival's value */
	byte target       /* the server that this reclaim was sent to */
}

Server server[MEMBERS];
Client client[2];
byte newest;  /* the last to be promoted */
byte mishaps;
hidden byte i;

#define me    client[c]
#define rival client[1 - c]

#define HAS(s)  (server[s].key == VALUE(c))
#define ELAPSED (me.age - 1)

/* How long a yes is relied on. */
#define RELIANCE     MIN(TTL(c), HORIZON)
#define VOUCHED_FOR  server[me.from].vouch
#define NEW_VALIDITY MIN(RELIANCE - ELAPSED, VOUCHED_FOR)

/* When a server grants. The vouch must be fresh when the yes is heard, as a request can run late. */
#define GRACE_OF_PROMOTED  (LAG + HORIZON)
#define GRACE_OF_RESTARTED (LAG + HORIZON)
#define GRACE_OF_EVICTION  HORIZON
#define STAGE_OF_PROMOTED  UNSEEN
#define MAY_GRANT(s)       (server[s].stage == SETTLED)
#define VOUCH_IS_FRESH     (server[me.from].vouch >= HORIZON - FRESH)
#define STORED_VOUCH(s)    MIN(server[s].reach, HORIZON)

/*
 * When a holder may move to another server. The authority can name an earlier one for
 * LAST_VOUCH more ticks. That home is dead or a replica is no help: it may have an heir.
 */
#define LAST_VOUCH      (server[me.from].grace - HORIZON)
#define KEY_OUTLASTS    (me.kept > LAST_VOUCH + FRESH)
#define NONE_IN_BETWEEN (me.unrivalled > LAST_VOUCH)
#define MAY_MOVE        (KEY_OUTLASTS && NONE_IN_BETWEEN)
#define KEPT_FOR        (RELIANCE - ELAPSED)
#define UNRIVALLED_FOR  MIN(HORIZON - ELAPSED, VOUCHED_FOR)
#define PROLONGED_LIFE  HORIZON

/* A reclaim replaces only a value that its sender saw there while it held the lock. */
#define REPLACES_ANY_VALUE false
#define RENEWED_LIFE       TTL(c)

#define STAND_IN_LIFE HORIZON
#define HEIR_HAS_KEY  true
#define HEIRS_GRACE   server[newest].grace

inline forget(s) { server[s].key = FREE; server[s].life = 0 }
inline put(s, ticks) {
	server[s].life = (HAS(s) -> MAX(server[s].life, ticks) : ticks);
	server[s].key = VALUE(c)
}

inline close_round() { me.age = 0; me.yes = false; me.from = 0 }

/* A key that outlived its value could only refuse, so it goes at once. */
inline release() {
	for (i : 0 .. MEMBERS - 1) {
		if
		:: HAS(i) || server[i].key == STAND_IN(c) -> forget(i)
		:: else
		fi
	}
	close_round();
	me.valid = 0; me.home = 0; me.kept = 0; me.unrivalled = 0;
	rival.replacing = (REPLACES_ANY_VALUE -> rival.replacing : 0);
	rival.target = (rival.replacing > 0 -> rival.target : 0)
}

#define HOLDING    (me.valid > 0 && c < RENEWERS)
#define ASKING     (me.age > 0 && !me.yes)
#define MAY_PUT(s) (server[s].stage != REPLICA && (server[s].key == FREE || HAS(s)))

inline ask(s) {
	if
	:: d_step {  /* an acquire */
		ASKING && me.valid == 0 && MAY_PUT(s) && MAY_GRANT(s) ->
		put(s, TTL(c)); me.yes = true; me.from = s
	   }
	:: d_step {  /* a renewal or a reclaim. A holder may date a grace late, so it may reclaim at any time */
		ASKING && me.valid > 0 && MAY_PUT(s) && server[s].stage >= SEEN ->
		put(s, RENEWED_LIFE); me.yes = true; me.from = s
	   }
	:: d_step {  /* a reclaim that would replace a value is sent */
		HOLDING && s > 0 && server[s].grace > 0 && (server[s].key == VALUE(1 - c) || REPLACES_ANY_VALUE) ->
		me.replacing = MIN(me.valid, server[s].grace); me.target = s
	   }
	fi
}

inline count_yes() {
	me.valid = MAX(me.valid, NEW_VALIDITY);
	if
	:: c < RENEWERS -> me.home = me.from; me.kept = KEPT_FOR; me.unrivalled = UNRIVALLED_FOR
	:: else
	fi;
	close_round()
}

proctype Holder(bit c) {
	do
	:: d_step { me.age == 0 && (me.valid == 0 || HOLDING) -> me.age = 1 }
	:: ask(0)
	:: ask(1)
#if MEMBERS > 2
	:: ask(2)
#endif
	:: d_step {
		me.yes && me.valid == 0 && NEW_VALIDITY > 0 && VOUCH_IS_FRESH ->
		assert(rival.valid == 0);  /* never two holders */
		count_yes()
	   }
	:: d_step { me.yes && me.valid > 0 && NEW_VALIDITY > 0 && (me.from == me.home || MAY_MOVE) -> count_yes() }
	:: d_step {  /* one long renewal on the old primary, which needs no vouch and adds no validity */
		HOLDING && me.home < newest && HAS(me.home) ->
		put(me.home, PROLONGED_LIFE); me.kept = HORIZON
	   }
	:: d_step {  /* the replacing reclaim lands, perhaps after its sender has let go */
		me.replacing > 0 && server[me.target].key == VALUE(1 - c) -> forget(me.target)
	   }
	:: d_step { me.valid > 0 && me.age > 0 -> close_round() }
	:: d_step { me.valid > 0 || me.age > 0 -> release() }
	od
}

/* Some client stores what the authority told it, perhaps long after it asked. */
inline witness(s) {
	d_step {
		server[s].stage != REPLICA && server[s].reach > 0 ->
		server[s].vouch = STORED_VOUCH(s);
		if
		:: server[s].stage == UNSEEN -> server[s].stage = SEEN; server[s].grace = GRACE_OF_PROMOTED
		:: server[s].stage == SEEN && server[s].grace == 0 && server[s].reach >= HORIZON -> server[s].stage = SETTLED
		:: else
		fi
	}
}

#define MAY_BEFALL(s) (mishaps < MISHAPS && server[s].stage != REPLICA)

inline befall(s) {
	if
	:: witness(s)
	:: d_step {  /* a restart, which wipes out the sighting and every sign of a promotion */
		MAY_BEFALL(s) -> mishaps++;
		forget(s); server[s].stage = SEEN; server[s].grace = GRACE_OF_RESTARTED
	   }
	:: d_step {  /* an eviction */
		MAY_BEFALL(s) -> mishaps++;
		forget(s); server[s].stage = MIN(server[s].stage, SEEN);
		server[s].grace = MAX(server[s].grace, GRACE_OF_EVICTION)
	   }
	:: d_step {  /* a forced release */
		MAY_BEFALL(s) && server[s].key != FREE && server[s].key < STAND_IN(0) -> mishaps++;
		server[s].key = STAND_IN(server[s].key - 1); server[s].life = STAND_IN_LIFE
	   }
	fi
}

/* The address moves to the next member, which may have an old copy of a value that is in use. */
inline promote(copied) {
	newest++;
	server[newest].stage = STAGE_OF_PROMOTED;
	server[newest].reach = LAG + HORIZON;
	server[newest].key = copied;
	server[newest].life = (copied == FREE -> 0 : 2)
}

/* A failover that lost nothing: the heir takes over the reign, and the old primary follows it. */
inline hand_over() {
	server[newest + 1].stage = MIN(server[newest].stage, SEEN);
	server[newest + 1].grace = HEIRS_GRACE;
	server[newest + 1].reach = LAG + HORIZON;
	server[newest + 1].key = (HEIR_HAS_KEY -> server[newest].key : FREE);
	server[newest + 1].life = (HEIR_HAS_KEY -> server[newest].life : 0);
	forget(newest);
	server[newest].stage = REPLICA;
	newest++
}

inline wait() {
	LESS(me.replacing);
	me.target = (me.replacing > 0 -> me.target : 0);
	if
	:: me.valid == 1 || (me.valid == 0 && me.age == RELIANCE) -> release()
	:: else ->
		LESS(me.valid); LESS(me.kept); LESS(me.unrivalled);
		if
		:: me.age == RELIANCE -> close_round()
		:: else -> me.age = (me.age > 0 -> me.age + 1 : 0)
		fi
	fi
}

#define SPARE     (newest < MEMBERS - 1)
#define IN_USE(c) (client[c].valid > 0 || client[c].yes)

proctype Surroundings() {
	bit c;
	do
	:: befall(0)
	:: befall(1)
#if MEMBERS > 2
	:: befall(2)
#endif
	:: d_step { SPARE -> promote(FREE) }
	:: d_step { SPARE && IN_USE(0) -> promote(VALUE(0)) }
	:: d_step { SPARE && IN_USE(1) -> promote(VALUE(1)) }
	:: d_step { SPARE && HANDOVERS -> hand_over() }
	:: d_step {
		for (i : 0 .. MEMBERS - 1) {
			server[i].key = (server[i].life == 1 -> FREE : server[i].key);
			LESS(server[i].life); LESS(server[i].grace); LESS(server[i].vouch);
			server[i].reach = (i < newest && server[i].reach > 0 -> server[i].reach - 1 : server[i].reach)
		}
		c = 0; wait(); c = 1; wait(); c = 0
	   }
	od
}

init {
	atomic {
		server[0].stage = SETTLED; server[0].reach = LAG + HORIZON;
		run Holder(0); run Holder(1); run Surroundings()
	}
}
