"""Reading and converting media with ffmpeg."""
