"""`make validate`: each kind of statement that dissensus makes, against a known truth.

A check is a function that takes the folder of the real datasets and yields rows. It is seeded, and
its draws and bounds are written in it before it is run.
"""
