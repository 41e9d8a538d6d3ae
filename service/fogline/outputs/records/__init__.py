"""The past as documents: evidence of a place and time, and the report on a season."""
