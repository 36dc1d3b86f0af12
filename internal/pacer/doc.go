// Package pacer admits calls at a rate that holds over all clients.
//
// The nodes' time is cut into slots, an interval apart, and each admission uses one. The
// limit holds for three reasons:
//
//  1. A client uses only a stretch of slots that a majority granted (claim.go). A node
//     grants none that begins before the end of its last (stretch.lua). Any two majorities
//     share a node, so no slot is given twice, whichever nodes each client can reach.
//  2. A node that may have forgotten a stretch does not count until every slot of that
//     stretch has lapsed. A grace sees to that or, for a limit that remembers for longer
//     than the horizon, the older nodes do (judge.go).
//  3. A slot is used between its own time and the burst's span later, or never
//     (stock.go). Its time is read from a node's reply, so it can be late by a round trip.
//
// So a window has only slots from a time that is longer by the span, a round trip and the
// spread of the nodes' clocks. The other files decide when to ask, and for how many slots.
// They can waste a slot, but cannot make one.
package pacer
