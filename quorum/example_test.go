package quorum_test

import (
	"fmt"

	"github.com/goredlock/go-redlock/quorum"
)

func ExampleCount() {
	ballots := make([]quorum.Ballot, 5)
	for i, vote := range []quorum.Vote{quorum.Yes, quorum.Unknown, quorum.Yes, quorum.Yes} {
		ballots[i].Vote = vote
		tally := quorum.Count(ballots)
		fmt.Printf("%+v won: %t\n", tally, tally.Verdict() == quorum.Yes)
	}
	// Output:
	// {Yes:1 No:0 Unknown:0 Pending:4} won: false
	// {Yes:1 No:0 Unknown:1 Pending:3} won: false
	// {Yes:2 No:0 Unknown:1 Pending:2} won: false
	// {Yes:3 No:0 Unknown:1 Pending:1} won: true
}
