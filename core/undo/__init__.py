"""What a call would destroy, and how to bring it back."""
