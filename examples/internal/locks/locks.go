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
	Tenants   Name = "example/tenants"
	Upload    Name = "example/upload"
)

// Account names the lock of one account.
func Account(id string) Name { return "example/account/" + Name(id) }

// Payment names the lock of one payment, by its idempotency key.
func Payment(key string) Name { return "example/payment/" + Name(key) }

// Cached names the lock under which one entry of a cache is filled.
func Cached(key string) Name { return "example/cached/" + Name(key) }
