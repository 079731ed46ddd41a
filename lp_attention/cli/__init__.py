"""The `lp_attention` command."""
