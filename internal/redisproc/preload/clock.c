// Preloaded into a Redis server, this makes its uptime start at an hour.
//
// Redis notes its start with time(), before it first waits for events, and
// reads the clock for expiries in another way. So time() is an hour early until
// the first epoll_wait, and nothing but the uptime changes.
//
// If AHEAD is defined, the server's clock is also that many seconds ahead.

#include <stdatomic.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <time.h>

#ifdef AHEAD
int gettimeofday(struct timeval *restrict out, void *restrict zone) {
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	out->tv_sec = now.tv_sec + AHEAD;
	out->tv_usec = now.tv_nsec / 1000;
	if (zone != NULL) { // Redis takes its time zone from here
		*(struct timezone *)zone = (struct timezone){0};
	}
	return 0;
}
#else
#define AHEAD 0
#endif

static atomic_int early = 3600;

time_t time(time_t *out) {
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	time_t seconds = now.tv_sec + AHEAD - early;
	if (out != NULL) {
		*out = seconds;
	}
	return seconds;
}

int epoll_wait(int fd, struct epoll_event *events, int count, int timeout) {
	early = 0;
	return epoll_pwait(fd, events, count, timeout, NULL);
}
