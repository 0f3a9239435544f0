"""What joins parts: demos, proposals, streaming and Dask."""
