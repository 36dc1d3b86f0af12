# What each check made of each bug in bugs.yaml, when it was last run. tools/mutants writes this file.
a majority one too small:
    model: caught
