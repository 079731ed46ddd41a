"""From cortical images to candidates: model banks and their verifiers."""
