"""What every package needs: declaring settings, safe files, threads and geometry."""
