"""The masked network: model, fills, training and tuning. No I/O."""
