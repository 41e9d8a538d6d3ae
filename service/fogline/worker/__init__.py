"""Leases cameras, supervises their capture processes, grades their pictures and publishes the results."""
