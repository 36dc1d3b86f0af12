/*
 * Grace and reclaim on one replicated node. Member 0 is the first primary, and
 * the others are promoted in turn, with whatever they had copied by then. An old
 * primary lives on, and any request may go to it; a dead one is one that nobody asks.
 * Time and messages are as in redlock.pml.
 *
 * check.sh sets the bounds:
 *   TTL0, TTL1  each client's TTL
 *   CAP         the longest grace
 *   MEMBERS     2 or 3
 *   RENEWERS    how many of the clients renew and reclaim
 */

#define DRIFT       1
#define TTL(c)      (c == 0 -> TTL0 : TTL1)
#define VALIDITY(c) (TTL(c) - DRIFT)
#define YOUNG       (TTL0 > TTL1 -> TTL0 : TTL1)
#define GRACE       (CAP < YOUNG -> CAP : YOUNG)

#define BIT(s)   (1 << (s))
#define IN(m, s) (((m) >> (s)) & 1)

#define FREE     0
#define VALUE(c) ((c) + 1)

typedef Server {
	byte key;
	byte life;   /* ticks until the key expires */
	byte grace;  /* ticks until its grace ends, by the earliest date that a client can have */
	bool dated   /* the date that is stored on it shows that its grace has ended */
}

typedef Client {
	byte valid;     /* ticks until Until; it holds the lock while this is not 0 */
	byte offer;     /* what valid would be if the open round were granted now */
	bool yes;       /* that round has a yes that counts */
	byte at;        /* the server that it takes for the primary */
	byte replaced;  /* the servers that it has seen replaced during this hold */
	byte grace;     /* ticks until the grace there ends, by its own first sighting */
	bool doubted;   /* a reclaim is not confirmed */
	byte sent;      /* the servers at which a reclaim may yet land */

	/* For the check. */
	byte home;      /* the server that gave it its last yes that counted */
	bool strayed;   /* that was an old primary's grant or renewal */
	bool missed;    /* it is in a gap, and a grace has ended without its reclaim */
	byte overtaken  /* the servers that have said yes to the rival during this hold */
}

Server server[MEMBERS];
Client client[2];
byte newest;  /* the last to be promoted; those after it are replicas */
hidden byte i;

#define me    client[c]
#define rival client[1 - c]

#define HAS(s)     (server[s].key == VALUE(c))
#define MAY_PUT(s) (server[s].key == FREE || HAS(s))

inline forget(s) { server[s].key = FREE; server[s].life = 0 }
inline put(s, ticks) {
	server[s].life = (HAS(s) && server[s].life > ticks -> server[s].life : ticks);
	server[s].key = VALUE(c)
}

/* The documented gaps. Two holders are an error unless one of them is in a gap. */
#define GAP_CAP(c)         (VALIDITY(c) > CAP)
#define GAP_OLD_PRIMARY(c) client[c].strayed
#define BEHIND(c)          ((client[c].valid > 0 || client[c].yes) && client[c].home < newest)
#define TOO_LATE(c)        (BEHIND(c) && server[client[c].home + 1].grace == 0)
#define MISSED(c)          (client[c].missed || (TOO_LATE(c) && (GAP_CAP(c) || GAP_OLD_PRIMARY(c))))
#define IN_A_GAP(c)        (MISSED(c) || GAP_OLD_PRIMARY(c))

/* Even in a gap, a holder learns of its loss from the server that let the rival in. */
#define KNOWS_OF_GRANT(s) BIT(s)

#define IN_GRACE(s)         (server[s].grace > 0)
#define GRACE_OF_PROMOTED   GRACE
#define STORES_DATE         true
#define CURRENT(s)          (!IN(me.replaced, s))
#define COUNTS(s)           (!me.doubted && CURRENT(s))
#define MAY_RECLAIM(s)      MAY_PUT(s)
#define RECLAIMED_LIFE      TTL(c)
#define RECLAIM_IN_TIME(s)  (me.grace > 0 && !server[s].dated)

/* Records a yes for the check. Going back to a replaced server is no excuse. */
inline note(s, extends) {
	if
	:: !IN(me.replaced, s) ->
		me.missed = MISSED(c);
		me.strayed = s < newest && (extends || me.strayed);
		me.home = s
	:: else
	fi
}

/* A key that outlived its value could only refuse, so it goes at once. */
inline release() {
	for (i : 0 .. MEMBERS - 1) {
		if
		:: HAS(i) -> forget(i)
		:: else
		fi
	}
	me.valid = 0; me.offer = 0; me.yes = false;
	me.at = 0; me.replaced = 0; me.grace = 0; me.doubted = false; me.sent = 0;
	me.home = 0; me.strayed = false; me.missed = false; me.overtaken = 0
}

#define ASKING  (me.offer > 0 && !me.yes)
#define HOLDING (me.valid > 0 && c < RENEWERS)

inline ask(s) {
	if
	:: d_step {  /* an acquire */
		s <= newest && me.valid == 0 && ASKING && MAY_PUT(s) && !IN_GRACE(s) ->
		server[s].dated = s > 0 && STORES_DATE;
		put(s, TTL(c));
		me.at = s;
		note(s, true);
		me.yes = true;
		rival.overtaken = rival.overtaken | (rival.valid > 0 -> KNOWS_OF_GRANT(s) : 0)
	   }
	:: d_step {  /* it meets another primary, perhaps long after the promotion */
		s <= newest && HOLDING && s != me.at && !IN(me.replaced, s) ->
		me.replaced = me.replaced | BIT(me.at);
		me.at = s;
		me.grace = (s > 0 -> GRACE : 0)
	   }
	:: d_step {  /* a renewal */
		me.valid > 0 && ASKING && (s == me.at || IN(me.replaced, s)) && HAS(s) && COUNTS(s) ->
		assert(!IN(me.overtaken, s));  /* a holder learns of its loss */
		put(s, TTL(c));
		note(s, true);
		me.yes = true
	   }
	:: d_step {  /* a reclaim is sent */
		s == me.at && me.grace > 0 ->
		me.doubted = true;
		me.sent = me.sent | BIT(s)
	   }
	:: d_step {  /* its yes is heard in time */
		s == me.at && me.doubted && IN(me.sent, s) && MAY_RECLAIM(s) && RECLAIM_IN_TIME(s) ->
		put(s, RECLAIMED_LIFE);
		note(s, false);
		me.doubted = false
	   }
	:: d_step { IN(me.sent, s) && MAY_RECLAIM(s) -> put(s, RECLAIMED_LIFE) }  /* or it is not */
	fi
}

proctype Holder(bit c) {
	do
	:: d_step { me.offer == 0 && (me.valid == 0 || HOLDING) -> me.offer = VALIDITY(c) }
	:: ask(0)
	:: ask(1)
#if MEMBERS > 2
	:: ask(2)
#endif
	:: d_step {
		me.yes ->
		assert(me.valid > 0 || rival.valid == 0 || IN_A_GAP(0) || IN_A_GAP(1));  /* never two holders */
		me.valid = me.offer; me.offer = 0; me.yes = false
	   }
	:: d_step { me.valid > 0 && me.offer > 0 -> me.offer = 0; me.yes = false }
	:: d_step { me.valid > 0 || me.offer > 0 -> release() }
	od
}

#define LESS(t) t = (t > 0 -> t - 1 : 0)

inline wait() {
	if
	:: me.valid == 1 || (me.valid == 0 && me.offer == 1) -> release()
	:: else -> LESS(me.valid); LESS(me.offer); LESS(me.grace)
	fi
}

/* A replica copies from any primary, as seldom as it likes. */
inline copy(from, to) {
	d_step {
		from <= newest && to > newest ->
		server[to].key = server[from].key;
		server[to].life = server[from].life
	}
}

inline run_fast(s) { d_step { server[s].life <= DRIFT -> forget(s) } }

proctype Surroundings() {
	bit c;
	do
	:: d_step { newest < MEMBERS - 1 -> newest++; server[newest].grace = GRACE_OF_PROMOTED }
	:: run_fast(0)
	:: run_fast(1)
	:: copy(0, 1)
#if MEMBERS > 2
	:: run_fast(2)
	:: copy(0, 2)
	:: copy(1, 2)
#endif
	:: d_step {
		for (i : 0 .. MEMBERS - 1) {
			server[i].key = (server[i].life == 1 -> FREE : server[i].key);
			LESS(server[i].life);
			LESS(server[i].grace)
		}
		c = 0; wait(); c = 1; wait(); c = 0
	   }
	od
}

init {
	atomic { run Holder(0); run Holder(1); run Surroundings() }
}
