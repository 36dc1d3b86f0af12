/*
 * WithReplicaAcks(1) on one replicated node. Any member may be promoted, restart or
 * follow any primary, at any time and any number of times, so there may be several
 * primaries, each with clients. No authority is asked, so an address may lag for ever.
 * Time and messages are as in redlock.pml.
 *
 * Safety does not rest on what a replica has copied. So a new primary is empty, and a
 * holder's value may appear on any primary at any time, as by replication or a reclaim.
 *
 * check.sh sets the bounds:
 *   TTL0, TTL1  each client's TTL
 *   MEMBERS     2 or 3
 */

#define HORIZON     3
#define DRIFT       1
#define TTL(c)      (c == 0 -> TTL0 : TTL1)
#define RELIANCE(c) (TTL(c) < HORIZON -> TTL(c) : HORIZON)
#define VALIDITY(c) (RELIANCE(c) - DRIFT)
#define GRACE       HORIZON

#define FREE     0
#define VALUE(c) ((c) + 1)

typedef Server {
	byte follows;  /* its primary, or itself if it is one */
	byte key;
	byte life;     /* ticks until the key expires */
	byte grace     /* ticks until its grace ends */
}

/* How far a round has come on its one connection. */
#define SENT    0
#define WRITTEN 1
#define ACKED   2
#define COUNTED 3

typedef Client {
	byte valid;  /* ticks until Until; it holds the lock while this is not 0 */
	byte offer;  /* what valid would be if the open round were granted now */
	byte at;     /* the server that this round went to */
	byte stage;
	bool aged    /* the grace there was over at the sending, and no reign has begun since */
}

Server server[MEMBERS];
Client client[2];
hidden byte i;

#define me    client[c]
#define rival client[1 - c]

#define PRIMARY(s)     (server[s].follows == s)
#define FOLLOWS(r, s)  (r < MEMBERS && r != s && server[r % MEMBERS].follows == s)
#define HAS_REPLICA(s) (FOLLOWS(0, s) || FOLLOWS(1, s) || FOLLOWS(2, s))
#define HAS(s)         (server[s].key == VALUE(c))
#define MAY_PUT(s)     (server[s].key == FREE || HAS(s))

#define AGED(s)             (server[s].grace == 0)
#define GRANT_ACKED         HAS_REPLICA(me.at)
#define RENEWAL_ACKED       HAS_REPLICA(me.at)
#define RENEWAL_WRITES      true
#define READS_REIGN_AGAIN   true
#define ATTACH_BEGINS_REIGN true

inline forget(s) { server[s].key = FREE; server[s].life = 0 }
inline put(s) { server[s].key = VALUE(c); server[s].life = TTL(c) }

inline close_round() { me.offer = 0; me.at = 0; me.stage = SENT; me.aged = false }

/* A key that outlived its value could only refuse, so it goes at once. */
inline release() {
	for (i : 0 .. MEMBERS - 1) {
		if
		:: HAS(i) -> forget(i)
		:: else
		fi
	}
	me.valid = 0;
	close_round()
}

inline ask(s) {
	if
	:: d_step { me.offer == 0 -> me.offer = VALIDITY(c); me.at = s; me.aged = me.valid == 0 && AGED(s) }
	:: d_step { me.valid > 0 && PRIMARY(s) && MAY_PUT(s) -> put(s) }
	fi
}

#define MAY_WRITE (me.offer > 0 && me.stage == SENT && PRIMARY(me.at))

proctype Holder(bit c) {
	do
	:: ask(0)
	:: ask(1)
#if MEMBERS > 2
	:: ask(2)
#endif
	:: d_step { MAY_WRITE && me.valid == 0 && MAY_PUT(me.at) -> put(me.at); me.stage = WRITTEN }
	:: d_step {
		MAY_WRITE && me.valid > 0 && HAS(me.at) ->
		/* With nothing written, WAIT counts even a replica that has left unnoticed. */
		me.stage = (RENEWAL_WRITES || server[me.at].life < TTL(c) -> WRITTEN : ACKED);
		put(me.at)
	   }
	:: d_step {
		me.stage == WRITTEN && PRIMARY(me.at) && (me.valid == 0 -> GRANT_ACKED : RENEWAL_ACKED) ->
		me.stage = ACKED
	   }
	:: d_step { me.stage == ACKED && (me.valid > 0 || me.aged) -> me.stage = COUNTED; me.at = 0; me.aged = false }
	:: d_step {
		me.stage == COUNTED ->
		assert(rival.valid == 0);  /* never two holders */
		me.valid = me.offer;
		close_round()
	   }
	:: d_step { me.valid > 0 && me.offer > 0 -> close_round() }
	:: d_step { me.valid > 0 || me.offer > 0 -> release() }
	od
}

inline begin_reign(s) {
	server[s].grace = GRACE;
	for (i : 0 .. 1) {
		client[i].aged = client[i].aged && !(client[i].at == s && READS_REIGN_AGAIN)
	}
	skip  /* a loop may not end a d_step */
}

inline attach(r, s) {
	d_step {
		PRIMARY(s) && server[r].follows != s ->
		forget(r);
		begin_reign(r);
		server[r].follows = s;
		if
		:: ATTACH_BEGINS_REIGN -> begin_reign(s)
		:: else
		fi
	}
}

inline befall(s) {
	if
	:: d_step { server[s].life <= DRIFT -> forget(s) }  /* its clock ran fast */
	:: d_step { server[s].follows = s; forget(s); begin_reign(s) }  /* a promotion, restart or eviction */
	:: attach(s, (s + 1) % MEMBERS)
	:: attach(s, (s + MEMBERS - 1) % MEMBERS)
	fi
}

#define LESS(t) t = (t > 0 -> t - 1 : 0)

inline wait() {
	if
	:: me.valid == 1 || (me.valid == 0 && me.offer == 1) -> release()
	:: else -> LESS(me.valid); LESS(me.offer)
	fi
}

proctype Surroundings() {
	bit c;
	do
	:: befall(0)
	:: befall(1)
#if MEMBERS > 2
	:: befall(2)
#endif
	:: d_step {
		for (i : 0 .. MEMBERS - 1) {
			server[i].key = (server[i].life == 1 -> FREE : server[i].key);
			LESS(server[i].life);
			server[i].grace = (PRIMARY(i) && server[i].grace > 0 -> server[i].grace - 1 : server[i].grace)
		}
		c = 0; wait(); c = 1; wait(); c = 0
	   }
	od
}

init {
	atomic { run Holder(0); run Holder(1); run Surroundings() }
}
