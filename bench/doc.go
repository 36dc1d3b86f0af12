// Package bench measures redlock beside redsync, rueidislock and a raw-socket floor, on real
// redis-server processes. It holds only benchmarks and their tests; run.sh runs them in
// interleaved rounds and prints a table.
//
// One operation is a Lock and its Unlock. Callers run without pause, and after a warm-up
// the operations that succeed within a window of -benchtime are counted. A window, unlike
// a fixed b.N, keeps every caller busy throughout and ends even when a contender stalls.
// So the iteration count always reads 1, and the figures are in the other columns.
//
// The Line benchmarks count holds instead, by separate clients that take turns on one name.
// The Readers and Permits benchmarks count holds too, by callers that hold one name together.
package bench
