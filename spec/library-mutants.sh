#!/bin/sh
# The planted bugs are in bugs.yaml. This runs the tests of those whose name contains an argument, or of all.
cd "$(dirname "$0")/.." && exec go run ./tools/mutants -checks tests "$@"
