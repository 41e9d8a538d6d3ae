"""Fits a correction to a sensor beside a camera. No torch."""
