// Package locks keeps the examples' lock names in one place. A name that is spelled
// out at each use can be misspelled at one, and then excludes nobody.
package locks

// Name is the name of a lock.
type Name string

// The locks that there is one of.
const (
	Geocoder  Name = "example/geocoder"
	Report    Name = "example/report"
	Ledger    Name = "example/ledger"
	Catalog   Name = "example/catalog"
	Exports   Name = "example/exports"
	Scheduler Name = "example/scheduler"
	Import    Name = "example/import"
	Upload    Name = "example/upload"
)

// Account names the lock of one account.
func Account(id string) Name { return "example/account/" + Name(id) }
