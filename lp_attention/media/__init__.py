"""Files in and out: images, videos and bags, and the pictures that people look at."""
