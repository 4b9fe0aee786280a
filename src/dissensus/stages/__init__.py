"""What each rule of the workflow does: read its files, call the library, write its files.

A rule starts a stage with `python -m dissensus.stages MODULE.FUNCTION SETTINGS --NAME PATH...`.
Each module imports only what its own stages need, as that cost is paid once per job.
"""

# If this variable names a file, a stage that meets bad input also leaves its message there.
ERROR_FILE = "DISSENSUS_ERROR_FILE"
