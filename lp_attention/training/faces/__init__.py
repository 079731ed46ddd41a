"""Training the learned face models. Needs PyTorch."""
