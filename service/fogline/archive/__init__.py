"""The only code that talks to the database and the picture store: what is past."""
