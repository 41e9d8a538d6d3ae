"""Sends alert events to their receivers, in order."""
