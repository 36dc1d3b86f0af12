// Preloaded into a Redis server, this makes its uptime start at an hour.
//
// Redis notes its start with time(), before it first waits for events, and
// reads the clock for expiries in another way. So time() is an hour early until
// the first epoll_wait, and nothing but the uptime changes.

#include <stdatomic.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <time.h>

static atomic_int early = 3600;

time_t time(time_t *out) {
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	time_t seconds = now.tv_sec - early;
	if (out != NULL) {
		*out = seconds;
	}
	return seconds;
}

int epoll_wait(int fd, struct epoll_event *events, int count, int timeout) {
	early = 0;
	return epoll_pwait(fd, events, count, timeout, NULL);
}
