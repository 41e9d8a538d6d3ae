"""Pictures and what is known of them: labels, sensor logs and splits. No torch."""
