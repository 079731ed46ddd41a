"""Who is where: tracks, their association with candidates, and memory."""
