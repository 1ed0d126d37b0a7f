"""Taking files in, from the browser and over REST."""
