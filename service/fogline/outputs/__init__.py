"""Alerts and readings in the forms that other systems take: webhooks, CAP, GeoJSON and CSV."""
