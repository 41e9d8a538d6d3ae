"""fogline's speed, beside baselines that run the same networks in the same run."""
