"""The latent-factor models of travel. Equation numbers are those of their paper."""
