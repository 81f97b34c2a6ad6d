"""Dataset construction: synthetic data, column roles, feature encoding and splitting."""
