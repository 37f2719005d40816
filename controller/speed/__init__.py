"""Speed, the brake, and the hand-over between them."""
