"""Pure rules over a Snapshot: levels, alerts, coherence, recommendation, forecast."""
