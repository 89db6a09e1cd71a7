"""What a note says of laws and random variables."""
