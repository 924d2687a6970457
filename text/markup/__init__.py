"""Reading markup, and putting its tags back on the translated words."""
