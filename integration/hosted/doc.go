// Package hosted tests locks on what is not one plain, open Redis server: hosted services
// and proxies, which a front before real servers imitates, and Clusters that deny INFO,
// use IPv6 or have clocks that differ.
package hosted
