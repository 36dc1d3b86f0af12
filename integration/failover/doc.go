// Package failover tests restarts and failovers on real servers: single nodes,
// replicated groups behind one address, and Sentinel groups.
package failover
