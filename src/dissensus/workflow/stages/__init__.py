"""A module for each stage of the workflow, with all that its rules leave unsaid.

For each rule there is a `Job`, which says what the rule reads and what makes it stale; and a
function, which reads those files, calls the library and writes the outputs. The Snakefile imports
these modules, so each function imports its heavy libraries for itself.
"""
