"""What every layer shares: records, errors, events, settings and text."""
