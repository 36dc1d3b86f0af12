module github.com/goredlock/go-redlock/bench

go 1.26.0

require github.com/goredlock/go-redlock v0.0.0

replace github.com/goredlock/go-redlock => ../
