"""From camera frames to cortical images: camera model, pixel formats, grid and sampling."""
